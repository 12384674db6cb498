"""Energies of many sequences under a Potts model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .threads import for_each, shares

Floats = NDArray[np.float32]

_BLOCK = 2048  # rows whose letters and sums stay in cache while all pairs pass over them


def energies(
    columns: NDArray[np.uint8], fields: Floats, pairs: NDArray[np.int32], couplings: Floats
) -> NDArray[np.float64]:
    """For sequences by column, shape (L, N), whose letters are all below q."""
    result = np.zeros(columns.shape[1])
    # Writable, so that one compiled version serves all callers.
    model: Any = [np.require(each, requirements=("C", "W")) for each in (fields, pairs, couplings)]
    for_each(
        lambda rows: _subtract_terms(np.array(columns[:, rows], order="C"), model[0], model[1], model[2], result[rows]),
        shares(len(result), 256, _BLOCK),
    )
    return result


@kernel
def _subtract_terms(
    columns: NDArray[np.uint8], fields: Floats, pairs: NDArray[np.int32], couplings: Floats, result: NDArray[np.float64]
) -> None:
    for site in range(len(fields)):
        for row in range(len(result)):
            result[row] -= fields[site, columns[site, row]]
    for pair in range(len(pairs)):
        first, second, block = columns[pairs[pair, 0]], columns[pairs[pair, 1]], couplings[pair]
        for row in range(len(result)):
            result[row] -= block[first[row], second[row]]
