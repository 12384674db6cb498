"""Energies of many sequences under a Potts model, and of all single mutants of one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .threads import for_each, in_parallel, shares, slices

Floats = NDArray[np.float32]

_BLOCK = 2048  # rows whose letters and sums stay in cache while all pairs pass over them
_PAIRS_AT_ONCE = 8192


def _read_only(*arrays: NDArray[Any]) -> list[Any]:
    """Numba compiles anew for a read-only array, so all callers' arrays are made alike."""
    views = [np.ascontiguousarray(each).view() for each in arrays]
    for view in views:
        view.flags.writeable = False
    return views


def energies(
    columns: NDArray[np.uint8], fields: Floats, pairs: NDArray[np.int32], couplings: Floats
) -> NDArray[np.float64]:
    """For sequences by column, shape (L, N), whose letters are all below q."""
    result, model = np.zeros(columns.shape[1]), _read_only(fields, pairs, couplings)
    for_each(
        lambda rows: _subtract_terms(np.array(columns[:, rows], order="C"), model[0], model[1], model[2], result[rows]),
        shares(len(result), 256, min(_BLOCK, 256 + 200_000_000 // (1 + len(pairs)))),
    )
    return result


@kernel
def _subtract_terms(
    columns: NDArray[np.uint8], fields: Floats, pairs: NDArray[np.int32], couplings: Floats, result: NDArray[np.float64]
) -> None:
    """Pairs come in order, so four that share their first site usually take one pass over the rows."""
    rows, pair = np.uint64(len(result)), 0
    for site in range(len(fields)):
        for row in range(rows):
            result[row] -= fields[site, columns[site, row]]
    while pair < len(pairs):
        first, j0, block0 = columns[pairs[pair, 0]], columns[pairs[pair, 1]], couplings[pair]
        if (
            pair + 3 >= len(pairs)
            or not pairs[pair, 0] == pairs[pair + 1, 0] == pairs[pair + 2, 0] == pairs[pair + 3, 0]
        ):
            for row in range(rows):
                result[row] -= block0[first[row], j0[row]]
            pair += 1
            continue
        j1, j2, j3 = columns[pairs[pair + 1, 1]], columns[pairs[pair + 2, 1]], columns[pairs[pair + 3, 1]]
        block1, block2, block3 = couplings[pair + 1], couplings[pair + 2], couplings[pair + 3]
        for row in range(rows):
            a = first[row]
            result[row] -= (block0[a, j0[row]] + block1[a, j1[row]]) + (block2[a, j2[row]] + block3[a, j3[row]])
        pair += 4


def local_fields(
    letters: NDArray[np.uint8], fields: Floats, pairs: NDArray[np.int32], couplings: Floats
) -> NDArray[np.float64]:
    """(L, q): h_i(a) + Σ_j J_ij(a, x_j), for the one sequence x."""
    row, sites, blocks = _read_only(letters, pairs, couplings)
    parts = slices(len(pairs), _PAIRS_AT_ONCE)
    return sum(in_parallel(lambda part: _coupling_sums(row, sites[part], blocks[part]), parts), fields.astype(float))


@kernel
def _coupling_sums(letters: NDArray[np.uint8], pairs: NDArray[np.int32], couplings: Floats) -> NDArray[np.float64]:
    states = np.uint64(couplings.shape[1])
    sums = np.zeros((len(letters), couplings.shape[1]))
    for pair in range(np.uint64(len(pairs))):
        i, j = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
        at_i, at_j = letters[i], letters[j]
        for a in range(states):
            sums[i, a] += couplings[pair, a, at_j]
        for b in range(states):
            sums[j, b] += couplings[pair, at_i, b]
    return sums
