"""The exact fit of a Potts model to a few sites, which is the step of the adaptive cluster expansion.

A site's state 0 is its reference. The parameters are each site's other fields, then each pair's other couplings.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, reduction

Doubles = NDArray[np.float64]


class Penalty(NamedTuple):
    """strength·‖J‖², with J in the zero-sum gauge, or else as it is."""

    strength: float
    zero_sum: bool


@kernel
def _layout(sizes: NDArray[np.int64], sites: NDArray[np.int64], pair_of: NDArray[np.int64], states: int) -> Any:
    """Each parameter's place in the whole model; each block's (start, rows, columns); each sequence's parameters."""
    count, length = len(sites), len(sizes)
    free = sizes[sites] - 1
    places, blocks = np.empty(free.sum() ** 2 + free.sum(), np.int64), np.empty((count * (count - 1) // 2, 3), np.int64)
    starts, used, block = np.empty((count, count), np.int64), 0, 0
    for i in range(count):
        starts[i, i] = used
        for a in range(free[i]):
            places[used], used = sites[i] * states + a + 1, used + 1
    for i in range(count):
        for j in range(i + 1, count):
            starts[i, j], blocks[block, 0], blocks[block, 1], blocks[block, 2] = used, used, free[i], free[j]
            block += 1
            for a in range(free[i]):
                for b in range(free[j]):
                    places[used] = (length + pair_of[sites[i], sites[j]] * states + a + 1) * states + b + 1
                    used += 1
    sequences = np.prod(free + 1)
    ends, active = np.zeros(sequences + 1, np.uint32), np.empty(sequences * count * (count + 1) // 2, np.uint32)
    letters, end = np.zeros(count, np.int64), 0
    for sequence in range(sequences):
        for i in range(count):
            if letters[i]:
                active[end], end = starts[i, i] + letters[i] - 1, end + 1
                for j in range(i + 1, count):
                    if letters[j]:
                        active[end], end = starts[i, j] + (letters[i] - 1) * free[j] + letters[j] - 1, end + 1
        ends[sequence + 1] = end
        for i in range(count):
            letters[i] = letters[i] + 1 if letters[i] < free[i] else 0
            if letters[i]:
                break
    return places[:used].copy(), blocks, ends, active


@reduction
def _sum_active(ends: Any, active: Any, vector: Doubles, sums: Doubles) -> None:
    for sequence in range(len(sums)):
        total = 0.0
        for entry in range(ends[sequence], ends[sequence + 1]):
            total += vector[active[entry]]
        sums[sequence] = total


@kernel
def _spread(ends: Any, active: Any, weights: Doubles, vector: Doubles) -> None:
    vector[:] = 0
    for sequence in range(len(weights)):
        for entry in range(ends[sequence], ends[sequence + 1]):
            vector[active[entry]] += weights[sequence]


@reduction
def _dot(left: Doubles, right: Doubles) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@kernel
def _add_penalty(blocks: NDArray[np.int64], penalty: Penalty, vector: Doubles, gradient: Doubles) -> float:
    """Add the penalty's gradient, and return its value."""
    value, row_sums, column_sums = 0.0, np.empty(32), np.empty(32)
    for block in range(len(blocks)):
        start, rows, columns = blocks[block, 0], blocks[block, 1], blocks[block, 2]
        row_sums[:rows], column_sums[:columns], total = 0, 0, 0.0
        for a in range(rows if penalty.zero_sum else 0):
            for b in range(columns):
                entry = vector[start + a * columns + b]
                row_sums[a], column_sums[b], total = row_sums[a] + entry, column_sums[b] + entry, total + entry
        for a in range(rows):
            for b in range(columns):
                entry = vector[start + a * columns + b]
                centred = entry - row_sums[a] / (columns + 1) - (column_sums[b] - total / (columns + 1)) / (rows + 1)
                gradient[start + a * columns + b] += 2 * penalty.strength * centred
                value += penalty.strength * centred * entry
    return value


@kernel
def solve(
    sizes: NDArray[np.int64],
    sites: NDArray[np.int64],
    pair_of: NDArray[np.int64],
    states: int,
    moments: Doubles,
    penalty: Penalty,
    known: Doubles,
) -> tuple[float, NDArray[np.int64], Doubles]:
    """Minimise ln Z − parameters·moments + penalty, by Newton steps that conjugate gradients find.

    `moments` and `known` are flat over the whole model: (L, states) fields, then (P, states, states) couplings.
    The search starts from `known`, and clears it. Returns the minimum, the places, and the change from `known`.
    """
    places, blocks, ends, active = _layout(sizes, sites, pair_of, states)
    size, target, start = len(places), moments[places], known[places]
    known[places] = 0
    point, step, best = start.copy(), np.zeros(size), np.inf
    odds, projected = np.empty(len(ends) - 1), np.empty(len(ends) - 1)
    means, product, residual = np.empty(size), np.empty(size), np.empty(size)
    for _ in range(200):
        _sum_active(ends, active, point, odds)
        top = odds.max()
        for sequence in range(len(odds)):
            odds[sequence] = np.exp(odds[sequence] - top)
        partition = odds.sum()
        odds /= partition
        _spread(ends, active, odds, means)
        residual[:] = means - target
        value = top + np.log(partition) - _dot(point, target) + _add_penalty(blocks, penalty, point, residual)
        if value > best + 1e-14:
            step /= 2
            point -= step
            continue
        best, scales = value, 1 / (means * (1 - means) + 2 * penalty.strength + 1e-12)
        direction = -scales * residual
        first = squared = -_dot(direction, residual)
        if first < 1e-13:
            break
        step[:] = 0
        for _ in range(size):
            _sum_active(ends, active, direction, projected)
            projected -= _dot(means, direction)
            projected *= odds
            _spread(ends, active, projected, product)
            _add_penalty(blocks, penalty, direction, product)
            length, before, squared = squared / _dot(direction, product), squared, 0.0
            for k in range(size):
                step[k] += length * direction[k]
                residual[k] += length * product[k]
                squared += scales[k] * residual[k] ** 2
            if squared < max(min(0.01, first) * first, 1e-14):
                break
            for k in range(size):
                direction[k] = squared / before * direction[k] - scales[k] * residual[k]
        step *= min(1.0, 3 / np.abs(step).max())
        point += step
    return best, places, point - start
