"""Alignment of one chain to the columns of a profile: Gotoh's algorithm, with free ends."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_MATCH, _SKIP_COLUMN, _SKIP_RESIDUE = 0, 1, 2


@kernel
def align(
    scores: NDArray[np.float64], column_gaps: NDArray[np.float64], residue_gaps: NDArray[np.float64]
) -> tuple[float, NDArray[np.int64]]:
    """Return the best score, and each column's residue or -1.

    scores: (columns, residues). column_gaps: (residues + 1, 2), the costs of opening and extending a run of
    skipped columns before each residue. residue_gaps: (columns + 1, 2), likewise for skipped residues.
    """
    columns, residues = scores.shape
    best = np.full((columns + 1, residues + 1, 3), -np.inf)
    source = np.zeros((columns + 1, residues + 1, 3), np.uint8)
    best[0, :, _MATCH] = 0
    best[:, 0, _MATCH] = 0
    end = (0, 0)
    for i in range(1, columns + 1):
        for j in range(1, residues + 1):
            for before in range(3):
                options = (
                    best[i - 1, j - 1, before] + scores[i - 1, j - 1],
                    best[i - 1, j, before] - column_gaps[j, int(before == _SKIP_COLUMN)],
                    best[i, j - 1, before] - residue_gaps[i, int(before == _SKIP_RESIDUE)],
                )
                for move in range(3):
                    if options[move] > best[i, j, move]:
                        best[i, j, move], source[i, j, move] = options[move], before
            if (i == columns or j == residues) and best[i, j, _MATCH] > best[end[0], end[1], _MATCH]:
                end = (i, j)
    residue_of = np.full(columns, -1)
    (i, j), move = end, _MATCH
    while i > 0 and j > 0:
        if move == _MATCH:
            residue_of[i - 1] = j - 1
        i, j, move = i - (move != _SKIP_RESIDUE), j - (move != _SKIP_COLUMN), int(source[i, j, move])
    return best[end[0], end[1], _MATCH], residue_of
