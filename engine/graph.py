"""A model's coupled pairs, seen from each site."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Graph(NamedTuple):
    """Each pair is two edges. Site i owns edges `starts[i]` to `starts[i + 1]`, by rising neighbour."""

    starts: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    pairs: NDArray[np.uint32]

    @classmethod
    def of(cls, length: int, pairs: NDArray[np.integer]) -> "Graph":
        owners, neighbours = np.concatenate([pairs, pairs[:, ::-1]]).T
        order = np.lexsort((neighbours, owners))
        starts = np.searchsorted(owners[order], np.arange(length + 1))
        pair_of_edge = np.tile(np.arange(len(pairs), dtype=np.uint32), 2)[order]
        return cls(starts.astype(np.uint64), neighbours[order].astype(np.uint32), pair_of_edge)

    def reversed_edges(self) -> NDArray[np.uint32]:
        """For each edge, the other edge of its pair."""
        return np.argsort(self.neighbours, kind="stable").astype(np.uint32)
