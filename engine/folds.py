"""Enumeration of the walks that fill the 3 × 3 × 3 cube."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel


@kernel
def filling_walks(start: int, neighbours: NDArray[np.int64], symmetries: NDArray[np.int64]) -> NDArray[np.uint8]:
    """All walks through every cell from `start`, in lexical order, one for each set of mirror images.

    neighbours: (27, 6), rising, and padded with -1. symmetries: the permutations of cells that fix `start`.
    """
    cells = len(neighbours)
    walks, found = np.empty((2**17, cells), np.uint8), 0
    walk, tried, visited = np.zeros(cells, np.int64), np.zeros(cells, np.int64), 1 << start
    # Bit s: the walk so far is its own image under symmetry s, which may yet give a smaller walk.
    undecided = np.zeros(cells, np.int64)
    walk[0], undecided[0], depth = start, 2 ** len(symmetries) - 1, 0
    while depth >= 0:
        if depth == cells - 1 and tried[depth] == 0:
            for step in range(cells):
                walks[found, step] = walk[step]
            found += 1
        cell = neighbours[walk[depth], tried[depth]] if tried[depth] < neighbours.shape[1] else -1
        if cell < 0:
            visited, depth = visited & ~(1 << walk[depth]), depth - 1
            continue
        tried[depth] += 1
        is_new, still_undecided = not visited >> cell & 1, 0
        for symmetry in range(len(symmetries) if undecided[depth] else 0):
            if undecided[depth] >> symmetry & 1:
                is_new = is_new and symmetries[symmetry, cell] >= cell
                still_undecided |= (symmetries[symmetry, cell] == cell) << symmetry
        if is_new:
            depth, visited = depth + 1, visited | 1 << cell
            walk[depth], tried[depth], undecided[depth] = cell, 0, still_undecided
    return walks[:found]
