"""The parameter update of likelihood fits that take their gradient from Gibbs chains."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .backend import WEIGHT_UNIT, Floats, Moments, Rates, Workspace
from .counting import site_counts
from .energies import energies
from .gibbs import PottsSampler
from .jit import inline, kernel
from .sampler import Keys, Sequences
from .threads import for_each, shares


def step_pair(
    block: Floats, joint: Floats, counts: Any, sites: Floats, shortfall: Floats, i: Any, j: Any,
    penalty: Any, rate: Any, damping: Any, step: Floats, mean_fields: Floats,
) -> None:  # fmt: skip
    """Move one pair's zero-sum `block` up the likelihood. It is compiled for both the CPU and the GPU.

    Each coupling's gradient is divided by its curvature, f_i f_j + penalty. It is taken at fixed mean fields, so that
    couplings learn correlations and leave the site frequencies to the fields; `mean_fields`, (2, q), gets what the
    step adds to each site's. `shortfall` is the target's site frequencies less the chains'. `step` is scratch.
    """
    states, least_curvature = block.shape[0], max(penalty, damping)
    share, mean = np.float32(1 / states), np.float32(0)
    for a in range(states):
        f_a, shortfall_a = sites[i, a], shortfall[i, a]
        mean_fields[0, a] = mean_fields[1, a] = 0
        for b in range(states):
            gradient = joint[a, b] - np.float32(counts[a, b]) * np.float32(1 / WEIGHT_UNIT)
            gradient -= shortfall_a * sites[j, b] + f_a * shortfall[j, b]
            gradient -= penalty * block[a, b]
            step[a, b] = rate * gradient / (f_a * sites[j, b] + least_curvature)
    # `mean_fields` first holds the step's row and column means, whose removal keeps the gauge.
    for a in range(states):
        for b in range(states):
            mean_fields[0, b] += step[b, a] * share
            mean_fields[1, b] += step[a, b] * share
    for a in range(states):
        mean += mean_fields[0, a] * share
    for a in range(states):
        for b in range(states):
            step[a, b] -= mean_fields[0, a] - mean + mean_fields[1, b]
            block[a, b] += step[a, b]
    for a in range(states):
        mean_fields[0, a] = mean_fields[1, a] = 0
    for a in range(states):
        for b in range(states):
            mean_fields[0, b] += step[b, a] * sites[j, a]
            mean_fields[1, b] += step[a, b] * sites[i, a]


_step_pair = inline(step_pair)


class CpuWorkspace(Workspace):
    def __init__(self, target: Moments, arrays: dict[str, Any]) -> None:
        self._target, self._arrays = target, arrays
        self._fields, self._couplings, self._chains = arrays["fields"], arrays["couplings"], arrays["chains"]
        self._columns = np.ascontiguousarray(self._chains.T)
        self._sampler = PottsSampler(self._fields, target.pairs, self._couplings)

    def arrays(self) -> dict[str, Any]:
        return self._arrays

    def sweep(self, sweeps: int, keys: Keys, start: Sequences | None = None) -> None:
        if start is not None:
            self._chains[:] = start
        self._sampler.set_parameters(self._fields, self._couplings)
        self._sampler.sweep(self._chains, sweeps, keys)
        self._columns[:] = self._chains.T

    def energies(self) -> NDArray[np.float64]:
        return energies(self._columns, self._fields, self._target.pairs, self._couplings)

    def update(self, weights: NDArray[np.float64], rates: Rates) -> None:
        target, couplings, states = self._target, self._couplings, self._fields.shape[1]
        shortfall = (target.sites - site_counts(self._columns, weights, states)).astype(np.float32)
        units = np.rint(weights * WEIGHT_UNIT).astype(np.int32)
        mean_fields = np.empty((len(couplings), 2, states), np.float32)
        inputs = (couplings, target, self._columns, units, shortfall, rates, mean_fields)
        cost = len(weights) + 4 * states**2
        for_each(
            lambda part: _step(*inputs, part.start, part.stop),
            shares(len(couplings), 1 + 200_000 // cost, 1 + 100_000_000 // cost),
        )
        _subtract_by_site(self._fields, target.pairs, mean_fields)
        self._fields += rates.fields * shortfall / (target.sites + rates.damping)

    def add_to_sums(self, restart: bool) -> None:
        for total, own in ((self._arrays["field_sum"], self._fields), (self._arrays["coupling_sum"], self._couplings)):
            np.add(0 if restart else total, own, out=total)


@kernel
def _step(
    couplings: Floats,
    target: Moments,
    chains: NDArray[np.uint8],
    weights: NDArray[np.int32],
    shortfall: Floats,
    rates: Rates,
    mean_fields: Floats,
    start: int,
    stop: int,
) -> None:
    states, rate, damping = couplings.shape[1], np.float32(rates.couplings), np.float32(rates.damping)
    # With few states, successive chains hit one cell; four copies keep the additions from waiting for each other.
    copies = 4 if len(weights) > 16 * states**2 else 1
    counts, step = np.empty((copies, states, states), np.int32), np.empty((states, states), np.float32)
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
        _step_pair(
            couplings[pair], target.joint[pair], counts[0], target.sites, shortfall, i, j,
            target.penalties[pair], rate, damping, step, mean_fields[pair],
        )  # fmt: skip


@kernel
def _subtract_by_site(fields: Floats, pairs: NDArray[np.int32], mean_fields: Floats) -> None:
    for pair in range(len(pairs)):
        for end in range(2):
            for a in range(fields.shape[1]):
                fields[pairs[pair, end], a] -= mean_fields[pair, end, a]
