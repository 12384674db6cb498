"""Minimisation with penalties that set parameters exactly to zero."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]  # float32, which NumPy's annotations lose in arithmetic


class Sparsity(NamedTuple):
    """l1·Σ|x| + group_l1·Σ‖block‖, over the parameters from `start` on, in blocks of `size`."""

    l1: float
    group_l1: float
    start: int
    size: int

    def blocks(self, vector: Floats) -> Floats:
        return vector[self.start :].reshape(-1, self.size)

    def value(self, point: Floats) -> float:
        blocks = self.blocks(point)
        return float(
            self.l1 * np.abs(blocks).sum(dtype=float) + self.group_l1 * np.linalg.norm(blocks, axis=1).sum(dtype=float)
        )

    def shrink(self, point: Floats, steps: Floats) -> None:
        """The proximal map, in place, where each parameter has its own step."""
        blocks, steps = self.blocks(point), self.blocks(steps)
        blocks -= np.clip(blocks, -self.l1 * steps, self.l1 * steps)
        if not self.group_l1:
            return
        pulls = self.group_l1 * steps
        alive = np.linalg.norm(blocks / pulls, axis=1) > 1
        values, pulls, norms = blocks[alive], pulls[alive], np.zeros((alive.sum(), 1), np.float32)
        for _ in range(8):  # Newton's method for the norm t at which ‖values / (t + pulls)‖ = 1
            squares = np.square(values / (norms + pulls))
            total = squares.sum(axis=1, keepdims=True)
            norms += total * (np.sqrt(total) - 1) / (squares / (norms + pulls)).sum(axis=1, keepdims=True)
        blocks[~alive], blocks[alive] = 0, values * norms / (norms + pulls)


def minimise(
    objective: Callable[[Floats, Floats], float], point: Floats, inverse_curvature: Floats, sparsity: Sparsity
) -> Iterator[float]:
    """FISTA with backtracking and restarts. Improves `point` in place, and yields each value."""
    gradient, unused, ahead = np.empty_like(point), np.empty_like(point), point.copy()
    best, length, streak = objective(point, unused) + sparsity.value(point), 0.1, 0
    yield best
    while length > 1e-8:
        base = objective(ahead, gradient)
        while True:
            steps = np.float32(length) * inverse_curvature
            trial = ahead - steps * gradient
            sparsity.shrink(trial, steps)
            move, smooth = trial - ahead, objective(trial, unused)
            if smooth <= base + np.sum(move * (gradient + move / (2 * steps)), dtype=float) or length <= 1e-8:
                break
            length /= 2
        value = smooth + sparsity.value(trial)
        if value >= best:
            if streak == 0:
                return
            ahead, streak = point.copy(), 0
            continue
        ahead = trial + np.float32(streak / (streak + 3)) * (trial - point)
        point[:], best, streak, length = trial, value, streak + 1, length * 1.1
        yield best
