"""Passes over a tree given as an array of parents, where node 0 is the root and parents come first."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel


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
