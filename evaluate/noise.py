"""The precision lost to each source of noise, as paired differences over replicates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95

Curves = Mapping[tuple[str, str], NDArray[np.float64]]
"""By (condition, correction): precision, with shape (replicates, L)."""


def interval(values: ArrayLike, confidence: float = CONFIDENCE) -> dict[str, Any]:
    """The mean over the first axis, with Student's interval. One replicate has none."""
    from scipy.special import stdtrit

    values = np.asarray(values, np.float64)
    mean, count = values.mean(axis=0), len(values)
    if count < 2:
        return {"mean": mean.round(6).tolist(), "low": None, "high": None}
    margin = stdtrit(count - 1, (1 + confidence) / 2) * values.std(axis=0, ddof=1) / count**0.5
    bounds = {"mean": mean, "low": mean - margin, "high": mean + margin}
    return {name: bound.round(6).tolist() for name, bound in bounds.items()}


def decompose(curves: Curves) -> dict[str, dict[str, Any]]:
    """For each source, its interval at the top L, and as a `curve` over the top 1 to L.

    Entropic and phylogenetic noise follow Vorberg, Seemayer and Söding (2018).
    """

    return {name: interval(values[:, -1]) | {"curve": interval(values)} for name, values in differences(curves).items()}


_CONTRASTS = {
    "entropic_star": (("star", "entropy"), ("star", "none")),
    "entropic_binary": (("binary", "entropy"), ("binary", "none")),
    "entropic_twin": (("twin", "entropy"), ("twin", "none")),
    "phylogenetic": (("star", "entropy"), ("binary", "entropy")),
    "shared_root": (("independent", "entropy"), ("star", "entropy")),
    "binary_against_independent": (("independent", "entropy"), ("binary", "entropy")),
    "phylogenetic_twin": (("star", "entropy"), ("twin", "entropy")),
    "sampling": (("independent_10x", "entropy"), ("independent", "entropy")),
    "sampling_raw": (("independent_10x", "none"), ("independent", "none")),
}


def differences(curves: Curves) -> dict[str, NDArray[np.float64]]:
    """Each source that the conditions allow, for each replicate. The star and the binary tree must be among them."""
    found = {name: curves[a] - curves[b] for name, (a, b) in _CONTRASTS.items() if a in curves and b in curves}
    return {"entropic": (found["entropic_star"] + found["entropic_binary"]) / 2, **found}
