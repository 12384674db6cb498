"""How well scores rank the true pairs. Ties count as the mean over all their orders."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

HEADLINES = {"L/5": 5, "L/2": 2, "L": 1}


@dataclass(frozen=True, eq=False)
class Accuracy:
    """curve: the precision of the top 1, 2, …, L pairs. chance: the share of scored pairs that are true."""

    curve: NDArray[np.float64]
    average_precision: float
    chance: float
    true_pairs: int
    scored_pairs: int

    @classmethod
    def of(cls, scores: NDArray[np.float64], is_true: NDArray[np.bool_], length: int) -> "Accuracy":
        """For one score and one flag per pair, in a protein of `length` columns. NaN ranks last."""
        _, group, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
        hits = np.bincount(group, weights=is_true)
        # For each rank: its group's size and hits, and the ranks and hits of all better groups.
        size, own, ranks_before, hits_before = (
            np.repeat(values, sizes) for values in (sizes, hits, np.cumsum(sizes) - sizes, np.cumsum(hits) - hits)
        )
        ranks = np.arange(1, len(scores) + 1)
        place = ranks - ranks_before
        precision = (hits_before + place * own / size) / ranks
        precision_if_hit = (hits_before + 1 + (place - 1) * (own - 1) / np.maximum(size - 1, 1)) / ranks
        return cls(
            curve=precision[np.minimum(np.arange(length), len(scores) - 1)],
            average_precision=float((own / size * precision_if_hit).sum() / max(hits.sum(), 1)),
            chance=float(is_true.mean()),
            true_pairs=int(is_true.sum()),
            scored_pairs=len(scores),
        )

    @property
    def precision(self) -> dict[str, float]:
        """At the top L/5, L/2 and L, rounded down."""
        return {name: float(self.curve[max(len(self.curve) // part, 1) - 1]) for name, part in HEADLINES.items()}

    def to_json(self) -> dict[str, Any]:
        return {"precision": self.precision, **vars(self), "curve": self.curve.round(6).tolist()}
