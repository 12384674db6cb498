"""Kernels that count letters at sites and at pairs of sites.

They take alignments by column, shape (L, N), where the code q marks a gap.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .threads import for_each, shares

Letters = NDArray[np.uint8]


def site_counts(columns: Letters, weights: NDArray[np.float64], states: int) -> NDArray[np.float64]:
    """Weighted counts of each letter, shape (L, q)."""
    counts = np.zeros((len(columns), states + 1))
    _site_counts(columns, weights, counts)
    return counts[:, :states]


@kernel
def _site_counts(columns: Letters, weights: NDArray[np.float64], counts: NDArray[np.float64]) -> None:
    for site in range(len(columns)):
        for row in range(len(weights)):
            counts[site, columns[site, row]] += weights[row]


def pair_counts(
    columns: Letters, weights: NDArray[np.float64], pairs: NDArray[np.int32], states: int
) -> NDArray[np.float32]:
    """Weighted counts of each pair of letters at the given pairs of sites, shape (P, q, q)."""
    counts = np.empty((len(pairs), states, states), np.float32)
    rows = len(weights) + states**2
    for_each(
        lambda part: _pair_counts(columns, weights, pairs[part], counts[part]),
        shares(len(pairs), 1 + 200_000 // rows, 1 + 100_000_000 // rows),
    )
    return counts


@kernel
def _pair_counts(
    columns: Letters, weights: NDArray[np.float64], pairs: NDArray[np.int32], counts: NDArray[np.float32]
) -> None:
    states = counts.shape[1]
    table = np.empty((states + 1, states + 1))
    for pair in range(len(pairs)):
        first, second = columns[pairs[pair, 0]], columns[pairs[pair, 1]]
        table[:] = 0
        for row in range(len(weights)):
            table[first[row], second[row]] += weights[row]
        for a in range(states):
            for b in range(states):
                counts[pair, a, b] = table[a, b]
