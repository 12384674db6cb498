"""L-BFGS in float32, with a diagonal preconditioner.

SciPy's works in float64, and has no preconditioner. Sums here run over fixed chunks, so the result is the same on
any number of threads.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import reduction
from .threads import in_parallel, shares

Floats = NDArray[np.float32]
Objective = Callable[[Floats, Floats], float]
"""Takes a point, fills in the gradient, and returns the value."""

HISTORY = 5
_CHUNK = 2**17


class _Update(NamedTuple):
    step: Floats
    gradient_change: Floats
    curvature: float


def over_chunks(kernel: Callable[..., float], *arguments: Floats | float) -> float:
    """Run a kernel on matching pieces of its array arguments, and add up what it returns."""
    size = max(len(argument) for argument in arguments if isinstance(argument, np.ndarray))
    pieces = [slice(start, start + _CHUNK) for start in range(0, size, _CHUNK)]

    def work(part: slice) -> list[float]:
        return [
            kernel(*(each[piece] if isinstance(each, np.ndarray) else np.float32(each) for each in arguments))
            for piece in pieces[part]
        ]

    return math.fsum(value for values in in_parallel(work, shares(len(pieces), 2, 256)) for value in values)


def minimise(objective: Objective, point: Floats, inverse_curvature: Floats) -> Iterator[float]:
    """Improve `point` in place, yielding each value, until rounding errors prevent any progress."""
    gradient, direction, history, scale = np.empty_like(point), np.empty_like(point), deque[_Update](), 1.0
    value = objective(point, gradient)
    while True:
        yield value
        slope = _set_direction(direction, gradient, history, inverse_curvature, scale)
        # The oldest update is no longer needed, so its memory is used again.
        spare, new_gradient = history.popleft()[:2] if len(history) == HISTORY else map(np.empty_like, [point] * 2)
        length, taken = 1.0, 0.0
        for _ in range(12):
            over_chunks(_add_then_dot, point, length - taken, direction, direction)
            taken, new_value = length, objective(point, new_gradient)
            if new_value < value + 1e-4 * length * min(slope, 0):
                break
            parabola_low = -slope * length / (2 * (new_value - value - slope * length) or math.inf)
            length *= min(0.5, max(0.05, parabola_low))
        else:
            over_chunks(_add_then_dot, point, -taken, direction, direction)
            return
        curvature = over_chunks(_to_update, direction, length, gradient, new_gradient)
        if curvature > 0:
            history.append(_Update(direction, gradient, curvature))
            scale = curvature / over_chunks(_weighted_square, gradient, inverse_curvature)
        value, gradient, direction = new_value, new_gradient, spare


def _set_direction(
    direction: Floats, gradient: Floats, history: deque[_Update], inverse_curvature: Floats, scale: float
) -> float:
    """By the two-loop recursion. Returns the slope along it.

    Each pass over memory also takes the dot product that the next one needs.
    """
    np.negative(gradient, out=direction)
    weights = []
    steps = [update.step for update in history]
    overlap = over_chunks(_dot, direction, steps[-1]) if history else 0.0
    for index in reversed(range(len(history))):
        weights.append(overlap / history[index].curvature)
        overlap = over_chunks(_add_then_dot, direction, -weights[-1], history[index].gradient_change, steps[index - 1])
    changes = [*(update.gradient_change for update in history), gradient]
    overlap = over_chunks(_scale_then_dot, direction, scale, inverse_curvature, changes[0])
    for update, following in zip(history, changes[1:], strict=True):
        overlap = over_chunks(
            _add_then_dot, direction, weights.pop() - overlap / update.curvature, update.step, following
        )
    return overlap


@reduction
def _dot(left: Floats, right: Floats) -> float:
    result = np.float32(0)
    for k in range(len(left)):
        result += left[k] * right[k]
    return float(result)


@reduction
def _add_then_dot(target: Floats, factor: float, added: Floats, other: Floats) -> float:
    result = np.float32(0)
    for k in range(len(target)):
        target[k] += factor * added[k]
        result += target[k] * other[k]
    return float(result)


@reduction
def _scale_then_dot(target: Floats, factor: float, factors: Floats, other: Floats) -> float:
    result = np.float32(0)
    for k in range(len(target)):
        target[k] *= factor * factors[k]
        result += target[k] * other[k]
    return float(result)


@reduction
def _to_update(direction: Floats, length: float, gradient: Floats, new_gradient: Floats) -> float:
    """Turn `direction` into the step and `gradient` into its change, and return their dot product."""
    result = np.float32(0)
    for k in range(len(direction)):
        direction[k] *= length
        gradient[k] = new_gradient[k] - gradient[k]
        result += direction[k] * gradient[k]
    return float(result)


@reduction
def _weighted_square(values: Floats, weights: Floats) -> float:
    result = np.float32(0)
    for k in range(len(values)):
        result += values[k] * values[k] * weights[k]
    return float(result)
