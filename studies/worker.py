"""What a worker does with a task. It saves its own results, and returns only its failures."""

import ctypes
import logging
import re
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..core import PottsbenchError, Truth, read_truth, set_threads, write_model
from ..core.io.files import write_json
from ..core.io.models import TRUTH_FILE
from ..evaluate import score
from ..infer.registry import names
from ..synth import DataSet, read_dataset
from ..synth.dataset import ALIGNMENT
from .metrics import ALWAYS, METRICS, Subject
from .plan import Job
from .store import Store
from .tasks import DataTask, ScoreTask, TruthTask, plugin

CURVE_POINTS = 20

_SILENT = logging.NullHandler()

Failures = dict[str, str]
"""A message for each failed task's key."""


def work(store: Store, threads: int, task: TruthTask | Job) -> Failures:
    set_threads(threads)
    logging.getLogger("pottsbench").addHandler(_SILENT)  # what matters of the warnings is in the table
    failures: Failures = {}
    if isinstance(task, TruthTask):
        with _recorded(failures, task.key):
            write_model(task.make(), store.truth(task.key))
        return failures
    with _recorded(failures, *(each.key for each in task.scores)):
        data = _dataset(store, task.data)
        for each in task.scores:
            if not store.result(each.key):  # a lost worker may have got this far
                with _recorded(failures, each.key):
                    write_json(store.result_file(each.key), _result(each, data))
    return failures


@contextmanager
def _recorded(failures: Failures, *keys: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = str(error) if isinstance(error, PottsbenchError) else f"{type(error).__name__}: {error}"
        failures |= dict.fromkeys(keys, message)


@lru_cache(2)
def _truth(file: Path) -> Truth:
    return read_truth(file)


def _dataset(store: Store, task: DataTask) -> DataSet:
    """With its manifest as its record, whether it is new or stored."""
    folder = Path(task.folder or store.dataset(task.key))
    if folder.exists() or not task.truth:
        return read_dataset(folder)
    truth_file = store.truth(task.truth.key)
    data = task.make(_truth(truth_file))
    manifest = data.write(folder)
    # A truth is often larger than its alignments, so its data sets share one file where links are possible.
    with suppress(OSError):
        if (folder / TRUTH_FILE).read_bytes() == truth_file.read_bytes():
            (link := folder.with_name(f".partial-{task.key}")).hardlink_to(truth_file)
            link.replace(folder / TRUTH_FILE)
    return replace(data, record=manifest)


def _result(task: ScoreTask, data: DataSet) -> dict[str, Any]:
    _ = data.alignment.weights  # shared by all methods, so timed for none
    _warm_up(task, data)
    children = _reset_peak_memory()
    start, cpu_start = time.perf_counter(), _cpu_seconds()
    fitted = task.fit(data.alignment)
    about_fit = {"seconds": time.perf_counter() - start, "cpu_seconds": _cpu_seconds() - cpu_start}
    about_fit |= {"peak_mb": _peak_megabytes(children), "converged": fitted.details.get("converged")}
    subject, rows = Subject(data, fitted, task.seed), []
    of_the_fit = {name: METRICS[name].of({}, subject) for name in task.metrics}
    for source, checksum in zip(task.corrections, task.code[1:], strict=True):
        correction = plugin("correction", source, checksum, None)
        figures = score(replace(fitted.predict(correction), model=None), data.truth).to_json()
        figures["contacts"] = figures["contacts"] or figures["coupled"]  # a bare model has only its graph
        if not figures["contacts"]:
            raise PottsbenchError("this truth has neither contacts nor couplings to score against")
        curve = np.array(figures["contacts"]["curve"])
        depths = np.maximum(np.arange(1, CURVE_POINTS + 1) * len(curve) // CURVE_POINTS, 1)
        metrics = {name: METRICS[name].of(figures, subject) for name in ALWAYS} | of_the_fit
        rows.append(
            {
                "correction": correction.name,
                **metrics,
                "chance": figures["contacts"]["chance"],
                "curve": curve[depths - 1].tolist(),
            }
        )
    about_data = {name: data.record["reached"][name] for name in ("n", "length", "neff", "meff", "identity")}
    about_data |= {name: data.record.get(name) for name in ("rate", "missed", "mixed")}
    return {
        "shared": about_data | about_fit | {"alignment_sha256": data.record["sha256"][ALIGNMENT]},
        "corrections": rows,
    }


_warm: set[tuple[str | None, int]] = set()


def _warm_up(task: ScoreTask, data: DataSet) -> None:
    """Load a built-in method's kernels on a scrap of the alignment, so that the first timing is like the others."""
    if task.method in names("method") and (key := (task.method, len(data.alignment.alphabet))) not in _warm:
        _warm.add(key)
        with suppress(PottsbenchError):
            task.fit(data.alignment.select_rows(slice(50)).select_columns(np.arange(min(3, data.alignment.length))))


def _cpu_seconds() -> float:
    """Of all threads and finished children. Unlike the clock, other load on the machine does not change it."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _reset_peak_memory() -> float:
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)  # or what earlier methods freed would still count
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime


def _peak_megabytes(children_before: float) -> float:
    """Of the worker since the reset, or of its largest child if the method ran in one. Only Linux can reset it."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    if children.ru_utime > children_before:
        return children.ru_maxrss / unit
    if sys.platform == "linux":
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / unit
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
