"""The precision lost to each source of noise, as paired differences over replicates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95

Curves = Mapping[tuple[str, str], NDArray[np.float64]]
"""By (condition, correction): precision, with shape (replicates, L)."""


def interval(values: ArrayLike) -> dict[str, Any]:
    """The mean over the first axis, with Student's interval. One replicate has none."""
    from scipy.special import stdtrit

    values = np.asarray(values, np.float64)
    mean, count = values.mean(axis=0), len(values)
    if count < 2:
        return {"mean": mean.round(6).tolist(), "low": None, "high": None}
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * values.std(axis=0, ddof=1) / count**0.5
    bounds = {"mean": mean, "low": mean - margin, "high": mean + margin}
    return {name: bound.round(6).tolist() for name, bound in bounds.items()}


def decompose(curves: Curves) -> dict[str, dict[str, Any]]:
    """For each source, its interval at the top L, and as a `curve` over the top 1 to L.

    The first four follow Vorberg, Seemayer and Söding (2018).
    """

    def entropic(condition: str) -> NDArray[np.float64]:
        return curves[condition, "entropy"] - curves[condition, "none"]

    def gap(better: str, worse: str) -> NDArray[np.float64]:
        return curves[better, "entropy"] - curves[worse, "entropy"]

    differences = {
        "entropic": (entropic("star") + entropic("binary")) / 2,
        "entropic_star": entropic("star"),
        "entropic_binary": entropic("binary"),
        "phylogenetic": gap("star", "binary"),
        "shared_root": gap("independent", "star"),
        "binary_against_independent": gap("independent", "binary"),
        "phylogenetic_twin": gap("star", "twin"),
        "sampling": gap("independent_10x", "independent"),
        "sampling_raw": curves["independent_10x", "none"] - curves["independent", "none"],
    }
    return {name: interval(values[:, -1]) | {"curve": interval(values)} for name, values in differences.items()}
