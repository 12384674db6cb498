"""The metrics that a study can ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from ..core import PottsModel
from ..evaluate import recovery
from ..infer import Fit
from ..infer.corrections import apc, entropy, entropy_background
from ..synth import DataSet


@dataclass(frozen=True, eq=False)
class Subject:
    """One method's result on one data set. Work that several metrics share is done once."""

    data: DataSet
    fitted: Fit
    seed: int

    @cached_property
    def recovery(self) -> dict[str, Any]:
        model, true = self.fitted.inference.model, self.data.truth.model
        return recovery(model, true)["coupled_pairs"] if model and isinstance(true, PottsModel) else {}

    def removed_by(self, correction: Callable[..., np.ndarray]) -> np.ndarray:
        scores = self.fitted.inference.scores
        return (scores - correction(scores, self.fitted.context))[np.triu_indices(len(scores), 1)]


class Metric(NamedTuple):
    """Either a path into a prediction's `Score`, or a function of the fit, which no correction changes."""

    label: str
    source: str | Callable[[Subject], float | None]
    higher_is_better: bool = True

    def of(self, score: dict[str, Any], subject: Subject) -> float | None:
        if isinstance(self.source, str):
            return reduce(lambda part, key: part and part[key], self.source.split("."), score)  # pyright: ignore
        return self.source(subject)


def _term_correlation(subject: Subject) -> float | None:
    terms = np.array([subject.removed_by(apc), subject.removed_by(entropy)])
    return float(np.corrcoef(terms)[0, 1]) if terms.std(axis=1).all() else None


METRICS = {
    "average_precision": Metric("Average precision", "contacts.average_precision"),
    "precision_L5": Metric("Precision, top L/5", "contacts.precision.L/5"),
    "precision_L2": Metric("Precision, top L/2", "contacts.precision.L/2"),
    "precision_L": Metric("Precision, top L", "contacts.precision.L"),
    "coupled_average_precision": Metric("Average precision, coupled pairs", "coupled.average_precision"),
    "coupled_precision_L": Metric("Precision, top L, coupled pairs", "coupled.precision.L"),
    "coupling_correlation": Metric("Correlation of J", lambda subject: subject.recovery.get("correlation")),
    "coupling_slope": Metric("Slope of J", lambda subject: subject.recovery.get("slope")),
    "coupling_error": Metric("RMS error of J", lambda subject: subject.recovery.get("error"), False),
    "apc_entropy_correlation": Metric("Correlation of the APC and entropy terms", _term_correlation),
    "entropy_alpha": Metric(
        "α of the entropy correction",
        lambda subject: entropy_background(subject.fitted.inference.scores, subject.fitted.context)[0],
    ),
}

ALWAYS = [name for name, metric in METRICS.items() if isinstance(metric.source, str)]
"""These cost nothing, so they are stored whether or not the spec asks for them."""
