"""The parameter update of likelihood fits that take their gradient from Gibbs chains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .threads import for_each, shares

Floats = NDArray[np.float32]

_ONE = 2**30


class Moments(NamedTuple):
    """What a fit should reproduce."""

    sites: Floats  # (L, q) frequencies
    pairs: NDArray[np.int32]  # (P, 2)
    joint: Floats  # (P, q, q) frequencies, whose margins are `sites`
    penalties: Floats  # (P,): the L2 penalty's curvature, per row that shows the pair


def step_couplings(
    couplings: Floats,
    target: Moments,
    chains: NDArray[np.uint8],
    weights: NDArray[np.float64],
    shortfall: Floats,
    rate: float,
    damping: float,
) -> Floats:
    """Move zero-sum couplings up the likelihood, and return the change of fields that goes with it.

    chains: (L, n). weights: (n,), summing to 1. shortfall: (L, q), the target's site frequencies less the chains'.

    Each coupling's gradient is divided by its curvature, f_i f_j + penalty. It is taken at fixed mean fields,
    so that couplings learn correlations and leave the site frequencies to the fields.
    """
    mean_fields = np.zeros((len(couplings), 2, couplings.shape[1]), np.float32)
    shares_of_one = np.rint(weights * _ONE).astype(np.int32)  # integers add faster, and in any order
    cost = chains.shape[1] + 4 * couplings.shape[1] ** 2
    for_each(
        lambda part: _step(
            couplings, target, chains, shares_of_one, shortfall, rate, damping, mean_fields, part.start, part.stop
        ),
        shares(len(couplings), 1 + 200_000 // cost, 1 + 100_000_000 // cost),
    )
    change = np.zeros_like(shortfall)
    _subtract_by_site(change, target.pairs, mean_fields)
    return change


@kernel
def _step(
    couplings: Floats,
    target: Moments,
    chains: NDArray[np.uint8],
    weights: NDArray[np.int32],
    shortfall: Floats,
    rate: float,
    damping: float,
    mean_fields: Floats,
    start: int,
    stop: int,
) -> None:
    states = couplings.shape[1]
    # With few states, successive chains hit one cell; four copies keep the additions from waiting for each other.
    copies = 4 if len(weights) > 16 * states**2 else 1
    counts, step = np.empty((copies, states, states), np.int32), np.empty((states, states), np.float32)
    row_means, column_means = np.empty(states, np.float32), np.empty(states, np.float32)
    for pair in range(np.uint64(start), np.uint64(stop)):
        i, j = np.uint32(target.pairs[pair, 0]), np.uint32(target.pairs[pair, 1])
        counts[:] = 0
        first, second, last_copy = chains[i], chains[j], np.uint64(copies - 1)
        for chain in range(np.uint64(len(weights))):
            counts[chain & last_copy, first[chain], second[chain]] += weights[chain]
        for copy in range(1, copies):
            for a in range(states):
                for b in range(states):
                    counts[0, a, b] += counts[copy, a, b]
        penalty = target.penalties[pair]
        least_curvature = max(penalty, np.float32(damping))
        for a in range(states):
            f_a, shortfall_a = target.sites[i, a], shortfall[i, a]
            for b in range(states):
                gradient = target.joint[pair, a, b] - np.float32(counts[0, a, b]) * np.float32(1 / _ONE)
                gradient -= shortfall_a * target.sites[j, b] + f_a * shortfall[j, b]
                gradient -= penalty * couplings[pair, a, b]
                step[a, b] = np.float32(rate) * gradient / (f_a * target.sites[j, b] + least_curvature)
        row_means[:], column_means[:], mean = 0, 0, np.float32(0)
        for a in range(states):
            for b in range(states):
                column_means[b] += step[a, b] * np.float32(1 / states)
                row_means[b] += step[b, a] * np.float32(1 / states)
        for a in range(states):
            mean += row_means[a] * np.float32(1 / states)
        for a in range(states):
            for b in range(states):
                step[a, b] -= row_means[a] - mean + column_means[b]
                couplings[pair, a, b] += step[a, b]
        for a in range(states):
            for b in range(states):
                mean_fields[pair, 0, b] += step[b, a] * target.sites[j, a]
                mean_fields[pair, 1, b] += step[a, b] * target.sites[i, a]


@kernel
def _subtract_by_site(fields: Floats, pairs: NDArray[np.int32], mean_fields: Floats) -> None:
    for pair in range(len(pairs)):
        for end in range(2):
            for a in range(fields.shape[1]):
                fields[pairs[pair, end], a] -= mean_fields[pair, end, a]
