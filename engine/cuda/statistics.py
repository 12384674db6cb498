"""Pair counts and energies on the GPU. Letters are by column, shape (L, N)."""

from typing import Any

import numpy as np
from numba import int32
from numpy.typing import NDArray

from ..backend import WEIGHT_UNIT, Floats
from .launch import THREADS, batches, cuda, gpu_kernel, launch, upload

_CELLS = 32 * 32


@gpu_kernel
def count_pairs(columns: Any, weights: Any, pairs: Any, counts: Any) -> None:
    """One block for each pair, counting in shared memory. Rows with a gap at either site are left out."""
    table = cuda.shared.array(_CELLS, int32)
    pair, own, threads, states = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x, counts.shape[1]
    for cell in range(own, states * states, threads):
        table[cell] = 0
    cuda.syncthreads()
    for row in range(own, columns.shape[1], threads):
        a, b = np.int64(columns[pairs[pair, 0], row]), np.int64(columns[pairs[pair, 1], row])
        if a < states and b < states:
            cuda.atomic.add(table, a * states + b, weights[row])
    cuda.syncthreads()
    for cell in range(own, states * states, threads):
        counts[pair, cell // states, cell % states] = table[cell]


@gpu_kernel
def sum_energies(columns: Any, fields: Any, pairs: Any, couplings: Any, pair_count: int, result: Any) -> None:
    row = cuda.grid(1)
    if row < columns.shape[1]:
        total = np.float64(0)
        for site in range(columns.shape[0]):
            total -= fields[site, columns[site, row]]
        for pair in range(pair_count):
            total -= couplings[pair, columns[pairs[pair, 0], row], columns[pairs[pair, 1], row]]
        result[row] = total


def pair_counts(
    columns: NDArray[np.uint8], weights: NDArray[np.float64], pairs: NDArray[np.int32], states: int
) -> Floats:
    """Weights are rounded to 2**-30 of their batch's sum."""
    result = np.zeros((len(pairs), states, states), np.float32)
    for rows in batches(len(weights), 2 * len(columns) + 8):
        # A power of two keeps whole weights exact.
        unit = 2.0 ** np.ceil(np.log2(weights[rows].sum() or 1)) / WEIGHT_UNIT
        letters, units = upload(columns[:, rows]), upload(np.rint(weights[rows] / unit).astype(np.int32))
        for part in batches(len(pairs), 4 * states**2):
            counts = cuda.device_array(result[part].shape, np.int32)
            launch(count_pairs, len(pairs[part]) * THREADS, letters, units, upload(pairs[part]), counts)
            result[part] += counts.copy_to_host() * unit
    return result


def energies(
    columns: NDArray[np.uint8], fields: Floats, pairs: NDArray[np.int32], couplings: Floats
) -> NDArray[np.float64]:
    result, model = np.empty(columns.shape[1]), (upload(fields), upload(pairs), upload(couplings), len(pairs))
    for rows in batches(len(result), len(columns) + 8):
        own = cuda.device_array(len(result[rows]), np.float64)
        launch(sum_energies, len(result[rows]), upload(columns[:, rows]), *model, own)
        result[rows] = own.copy_to_host()
    return result
