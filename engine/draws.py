"""What kernels make of a random stream: sites, thresholds and Poisson counts.

One 64-bit draw serves one Gibbs update: its top 40 bits choose the site, and its low 24 the letter.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import streams
from .jit import inline, kernel
from .threads import for_each, shares

mix = inline(streams.mix)
_LN_2 = 0.6931471805599453


@inline
def site_of(draw: Any, cutoffs: NDArray[np.uint64], aliases: NDArray[np.uint32]) -> Any:
    """Look a draw up in a `SiteChoice`."""
    scaled = (draw >> np.uint64(24)) * np.uint64(len(cutoffs))
    slot = scaled >> np.uint64(40)
    return np.uint32(slot) if scaled & np.uint64(2**40 - 1) < cutoffs[slot] else aliases[slot]


@inline
def threshold_of(draw: Any) -> Any:
    """Uniform on (0, 1]. The new letter is the first whose cumulative probability reaches it."""
    return np.float32(np.int32(draw & np.uint64(2**24 - 1)) + np.int32(1)) * np.float32(2.0**-24)


@inline
def log1p(x: float) -> float:
    """ln(1 + x) from basic arithmetic. The C library's last bit depends on the processor."""
    twos = 0
    if not -0.25 < x < 0.5:
        fraction, twos = math.frexp(1 + x)
        x, twos = (2 * fraction - 1, twos - 1) if fraction < 0.75 else (fraction - 1, twos)
    ratio = x / (2 + x)
    series = 0.0
    for odd in range(23, 0, -2):
        series = series * ratio * ratio + 1 / odd
    return 2 * ratio * series + twos * _LN_2


@inline
def exp64(x: float) -> float:
    """e**x for x < 700, likewise."""
    if x < -700:
        return 0.0
    twos = math.floor(x / _LN_2 + 0.5)
    rest, series = x - twos * _LN_2, 1.0
    for order in range(13, 0, -1):
        series = 1 + series * rest * (1 / order)
    return math.ldexp(series, twos)


@kernel
def exponentials(uniforms: NDArray[np.float64]) -> NDArray[np.float64]:
    """Waiting times with mean 1."""
    times = np.empty(len(uniforms))
    for index in range(len(uniforms)):
        times[index] = -log1p(-uniforms[index])
    return times


def poisson_counts(means: NDArray[np.float64], uniforms: NDArray[np.float64]) -> NDArray[np.int64]:
    """Poisson quantiles. With the uniforms held fixed, a higher mean never gives a lower count."""
    counts = np.empty(len(means), np.int64)
    for_each(
        lambda part: _poisson_counts(means[part], uniforms[part], counts[part]),
        shares(len(means), 4096, 65536),
    )
    return counts


@kernel
def _poisson_counts(means: NDArray[np.float64], uniforms: NDArray[np.float64], counts: NDArray[Any]) -> None:
    # Terms are relative to the lowest count that matters, so no exp is needed and nothing underflows.
    lowest, total = 0, 1.0
    for index in range(len(means)):
        mean = means[index]
        if index == 0 or mean != means[index - 1]:
            lowest = max(0, int(mean - 9 * math.sqrt(mean)))
            count, term, total = lowest, 1.0, 1.0
            while count < mean or term > total * 1e-17:
                count += 1
                term *= mean / count
                total += term
        count, term, reached = lowest, 1.0, 1.0
        while reached < uniforms[index] * total:
            count += 1
            term *= mean / count
            reached += term
        counts[index] = count
