"""Passes over a tree given as an array of parents, where node 0 is the root and parents come first."""

import numpy as np
from numpy.typing import NDArray

from .jit import inline, kernel


@kernel
def sum_from_root(parents: NDArray[np.int32], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each node, the sum of `values` along the path that leads to it, the root left out."""
    sums = np.zeros(len(parents))
    for node in range(1, len(parents)):
        sums[node] = sums[parents[node]] + values[node]
    return sums


@kernel
def preorder_positions(parents: NDArray[np.int32]) -> NDArray[np.int32]:
    """Where each node comes in a depth-first walk that keeps siblings in order."""
    sizes = np.ones(len(parents), np.int32)
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    positions, next_child = np.zeros(len(parents), np.int32), np.ones(len(parents), np.int32)
    for node in range(1, len(parents)):
        positions[node] = next_child[parents[node]]
        next_child[parents[node]] += sizes[node]
        next_child[node] = positions[node] + 1
    return positions


@inline
def _place(a: int, b: int) -> int:
    return max(a, b) * (max(a, b) - 1) // 2 + min(a, b)


@kernel
def average_linkage(
    distances: NDArray[np.float32],
    sizes: NDArray[np.int64],
    merges: NDArray[np.int64],
    heights: NDArray[np.float64],
    done: int,
    stop: int,
) -> None:
    """Make merges `done` to `stop` of UPGMA, by following chains of nearest neighbours.

    distances: in the order (1,0), (2,0), (2,1), …, and overwritten. sizes: all 1 at first. A merge names one
    row of each of its clusters; merges do not come in order of height.
    """
    alive = np.flatnonzero(sizes)
    chain, length, count = np.empty(len(sizes), np.int64), 0, len(alive)
    while done < stop:
        if length == 0:
            chain[0], length = alive[0], 1
        last = chain[length - 1]
        nearest = chain[length - 2] if length > 1 else -1  # wins ties, so that the chain ends
        least = distances[_place(last, nearest)] if length > 1 else np.float32(np.inf)
        for other in alive[:count]:
            if other != last and distances[_place(last, other)] < least:
                nearest, least = other, distances[_place(last, other)]
        if length == 1 or nearest != chain[length - 2]:
            chain[length], length = nearest, length + 1
            continue
        merges[done, 0], merges[done, 1], heights[done] = last, nearest, least
        kept, gone, remaining = max(last, nearest), min(last, nearest), 0
        share = sizes[gone] / (sizes[kept] + sizes[gone])
        for other in alive[:count]:
            if other != gone:
                alive[remaining], remaining = other, remaining + 1
                if other != kept:
                    own = _place(kept, other)
                    distances[own] += share * (distances[_place(gone, other)] - distances[own])
        sizes[kept], sizes[gone] = sizes[kept] + sizes[gone], 0
        done, length, count = done + 1, length - 2, remaining
