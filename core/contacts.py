"""Which pairs of columns touch in a structure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .errors import require_positive

CONTACT_CUTOFF = 8.0
MIN_SEPARATION = 6


@dataclass(frozen=True, eq=False)
class ContactMap:
    """touching: (L, L), symmetric, at any separation. resolved: (L,), the columns that have a residue.

    distances: (L, L) in Å, NaN for unresolved columns; None if contacts were given as a list.
    """

    touching: NDArray[np.bool_]
    resolved: NDArray[np.bool_]
    distances: NDArray[np.float32] | None = None

    @classmethod
    def from_distances(cls, distances: NDArray[np.floating], cutoff: float = CONTACT_CUTOFF) -> "ContactMap":
        require_positive("the distance cutoff", cutoff)
        stored = distances.astype(np.float32)
        return cls((stored < cutoff) & ~np.eye(len(stored), dtype=bool), ~np.isnan(stored.diagonal()), stored)

    @classmethod
    def from_pairs(cls, length: int, pairs: NDArray[np.integer]) -> "ContactMap":
        touching = np.zeros((length, length), bool)
        touching[pairs[:, 0], pairs[:, 1]] = True
        return cls(touching | touching.T, np.ones(length, bool))

    def within(self, cutoff: float) -> NDArray[np.bool_]:
        """(L, L): the pairs closer than `cutoff`; without distances, the contacts themselves."""
        return self.touching if self.distances is None else self.from_distances(self.distances, cutoff).touching
