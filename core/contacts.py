"""Which pairs of columns touch in a structure."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .errors import require_positive

CONTACT_CUTOFF = 8.0
MIN_SEPARATION = 6


@dataclass(frozen=True, eq=False)
class ContactMap:
    """touching: (L, L), symmetric, at any separation. resolved: (L,), the columns that have a residue.

    positions: (L, 3) in Å, NaN for unresolved columns; None if contacts were given as a list.
    possible: (L, L), the pairs that could touch in any fold, where a lattice limits them.
    atom_distances: (L, L), between the nearest heavy atoms, where those count instead of the positions.
    """

    touching: NDArray[np.bool_]
    resolved: NDArray[np.bool_]
    positions: NDArray[np.float64] | None = None
    possible: NDArray[np.bool_] | None = None
    atom_distances: NDArray[np.float64] | None = None

    @classmethod
    def from_positions(cls, positions: NDArray[np.float64], cutoff: float = CONTACT_CUTOFF) -> "ContactMap":
        return cls(np.zeros((0, 0), bool), ~np.isnan(positions[:, 0]), positions).at_cutoff(cutoff)

    @classmethod
    def from_pairs(cls, length: int, pairs: NDArray[np.integer]) -> "ContactMap":
        touching = np.zeros((length, length), bool)
        touching[pairs[:, 0], pairs[:, 1]] = True
        return cls(touching | touching.T, np.ones(length, bool))

    @cached_property
    def distances(self) -> NDArray[np.float64] | None:
        if self.positions is None or self.atom_distances is not None:
            return self.atom_distances
        return np.sqrt(sum(np.square(axis[:, None] - axis) for axis in self.positions.T))

    def within(self, cutoff: float) -> NDArray[np.bool_]:
        """(L, L): the pairs closer than `cutoff`; without positions, the contacts themselves."""
        require_positive("the distance cutoff", cutoff)
        if self.distances is None:
            return self.touching
        return (self.distances < cutoff) & ~np.eye(len(self.resolved), dtype=bool)

    def at_cutoff(self, cutoff: float) -> "ContactMap":
        return replace(self, touching=self.within(cutoff))

    def reordered(self, order: NDArray[np.integer]) -> "ContactMap":
        """Column k becomes what column `order[k]` was."""
        both = np.ix_(order, order)
        return ContactMap(
            self.touching[both],
            self.resolved[order],
            None if self.positions is None else self.positions[order],
            None if self.possible is None else self.possible[both],
            None if self.atom_distances is None else self.atom_distances[both],
        )
