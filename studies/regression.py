"""The regression gate: paired differences between two studies' results on the same data sets."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core import PottsbenchError
from ..core.io.files import PathLike
from ..evaluate.noise import CONFIDENCE, interval
from .metrics import METRICS
from .results import Study
from .runner import run_study
from .spec import MethodEntry

TOLERANCE = 0.005


@dataclass(frozen=True)
class Difference:
    """New less baseline, with its interval. missing: data sets that only the baseline has a result for."""

    name: str
    pairs: int
    missing: int
    mean: float
    low: float
    high: float
    declined: bool

    def __str__(self) -> str:
        verdict = f"FAILED on {self.missing} data sets" if self.missing else "DECLINED" if self.declined else "ok"
        return (
            f"{self.name}: {self.mean:+.4f} ({self.low:+.4f} to {self.high:+.4f}) on {self.pairs} data sets: {verdict}"
        )


@dataclass(frozen=True)
class Comparison:
    metric: str
    differences: list[Difference]

    @property
    def passed(self) -> bool:
        return not any(each.declined or each.missing for each in self.differences)

    def __str__(self) -> str:
        return "\n".join([f"{METRICS[self.metric].label}, new less baseline:", *map(str, self.differences)])


def compare(
    new: Study | PathLike,
    baseline: Study | PathLike,
    *,
    metric: str = "average_precision",
    method: str | None = None,
    baseline_method: str | None = None,
    tolerance: float = TOLERANCE,
) -> Comparison:
    """Pair results by their alignment's checksum, their correction, and their method's name.

    A method has declined if its whole interval is on the worse side of 0, and its mean by more than `tolerance`.
    Intervals widen with the number of comparisons, so that noise alone fails the gate at most 2.5 % of the time.
    method, baseline_method: compare only these two, which may have different names.
    """
    new, baseline = (each if isinstance(each, Study) else Study.load(each) for each in (new, baseline))
    if metric not in METRICS or any(metric not in each.table for each in (new, baseline)):
        raise PottsbenchError(f"both studies need results for the metric {metric!r}")
    ours, theirs = new.table, baseline.table.dropna(subset=metric)
    if method or baseline_method:
        method = method or (ours["method"][0] if ours["method"].nunique() == 1 else baseline_method)
        ours = ours[ours["method"] == method]
        theirs = theirs[theirs["method"] == (baseline_method or method)].assign(method=method)
    keys = ["method", "correction", "alignment_sha256"]
    both: Any = ours.drop_duplicates(keys).merge(theirs.drop_duplicates(keys), on=keys, suffixes=("", "_baseline"))
    groups = [(names, own.dropna(subset=metric)) for names, own in both.groupby(["method", "correction"], sort=False)]
    if not groups or min(len(own) for _, own in groups) < 2:
        raise PottsbenchError(
            "the studies need at least two data sets in common, scored by methods of the same name and correction; "
            "use one spec and seed, or name the two (--method, --baseline-method)"
        )
    sign = 1 if METRICS[metric].higher_is_better else -1
    known = set(zip(theirs["method"], theirs["dataset"], strict=True))
    missing = [each["method"] for each in new.failures if (each["method"], each["dataset"]) in known]
    differences = []
    for (name, correction), own in groups:
        figure = interval(own[metric] - own[f"{metric}_baseline"], 1 - (1 - CONFIDENCE) / len(groups))
        declined = max(sign * figure["low"], sign * figure["high"]) < 0 and sign * figure["mean"] < -tolerance
        differences.append(
            Difference(f"{name} + {correction}", len(own), missing.count(name), **figure, declined=declined)
        )
    for name in set(missing) - set(both["method"]):
        differences.append(Difference(name, 0, missing.count(name), np.nan, np.nan, np.nan, False))
    return Comparison(metric, differences)


def assert_no_decline(
    method: str,
    baseline: str = "plm",
    *,
    parameters: dict[str, Any] | None = None,
    spec: PathLike = "regression",
    folder: PathLike | None = None,
    **options: Any,
) -> Comparison:
    """For pytest: run both methods on a spec's data sets, and fail if `method` is really worse.

    Methods are named as on the command line. With a `folder`, the data sets and the baseline's results are kept
    for the next time. Other options are those of `compare`.
    """
    __tracebackhide__ = True

    entries = [
        MethodEntry.from_command_line(method, name="new", parameters=parameters or {}),
        MethodEntry.from_command_line(baseline, name="baseline"),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        study = run_study(spec, folder or Path(scratch), methods=entries, report=False)
    if study.failures:
        raise AssertionError(f"{len(study.failures)} tasks failed, first with: {study.failures[0]['error']}")
    comparison = compare(study, study, method="new", baseline_method="baseline", **options)
    if not comparison.passed:
        raise AssertionError(str(comparison))
    return comparison
