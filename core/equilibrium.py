"""Sequences at a model's equilibrium, after a burn-in that has been checked."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..engine import streams
from ..engine.sampler import Sampler, SiteChoice
from . import progress
from .errors import PottsbenchError, require_at_least, require_memory

# Test chains have a seed of their own, so that what they measure belongs to the model alone.
_PROBE_SEED = 0
_PROBE_CHAINS = 256
_LONGEST_MIXING = 2048
_BURN_IN_MIXINGS = 4

_mixing_times: WeakKeyDictionary[Sampler, int] = WeakKeyDictionary()


class NotMixingError(PottsbenchError):
    """Chains of this model do not forget where they were."""


class Equilibrium:
    """Draws from a sampler's stationary distribution. `sweeps` overrides the burn-in, and its check."""

    def __init__(self, sampler: Sampler, sweeps: int | None = None) -> None:
        if sweeps is not None:
            require_at_least("the number of sweeps", sweeps, 1)
        elif sampler not in _mixing_times:
            _mixing_times[sampler] = _mixing_time(sampler)
        self.sampler = sampler
        self.burn_in = sweeps or _BURN_IN_MIXINGS * _mixing_times[sampler]
        self.mixing_time = max(1, self.burn_in // _BURN_IN_MIXINGS)

    def draw(self, count: int, seed: int, purpose: str) -> NDArray[np.uint8]:
        """The ends of `count` independent chains. Row k does not depend on `count`."""
        require_at_least("the number of sequences", count, 1)
        require_memory(count * (6 * self.sampler.length + 300), f"a sample of N = {count:,}")
        chains = random_rows(self.sampler, count, seed, purpose)
        with progress.task("Sampling", chains.size * self.burn_in) as advance:
            self.sampler.sweep(chains, self.burn_in, streams.stream_keys(seed, purpose, count), advance)
        return chains

    def draw_thinned(self, count: int, chains: int, seed: int, purpose: str) -> NDArray[np.uint8]:
        """Rows a mixing time apart along fewer chains: nearly independent, and cheaper than `draw`."""
        samples = [self.draw(min(count, chains), seed, purpose)]
        with progress.task("Sampling", -(-count // chains) - 1) as advance:
            while len(samples) * chains < count:
                samples.append(samples[-1].copy())
                keys = streams.stream_keys(seed, f"{purpose} {len(samples)}", chains)
                self.sampler.sweep(samples[-1], self.mixing_time, keys)
                advance(1)
        return np.concatenate(samples)[:count]

    @cached_property
    def probes(self) -> NDArray[np.uint8]:
        """A small sample that is the same whatever the user's seed."""
        return self.draw(_PROBE_CHAINS, _PROBE_SEED, "probe")

    def change_probability(self, sites: SiteChoice | None = None) -> float:
        """The share of Gibbs updates that change a letter, which links updates to substitutions."""
        chains = self.probes.copy()
        counts = np.full(len(chains), max(self.mixing_time * self.sampler.length, 256))
        changes = updates = 0
        while changes < 200_000 and updates < 20_000_000:
            keys = streams.stream_keys(_PROBE_SEED, f"changes {updates}", len(chains))
            changes += self.sampler.advance(chains, counts, keys, sites)
            updates += int(counts.sum())
        if changes == 0:
            raise PottsbenchError("this model is frozen: no letter ever changes, so it cannot evolve")
        return changes / updates


def random_rows(sampler: Sampler, count: int, seed: int, purpose: str) -> NDArray[np.uint8]:
    """Uniformly random letters, for chains to start from."""
    keys = streams.stream_keys(seed, f"{purpose} start", count)
    rows = np.empty((count, sampler.length), np.uint8)
    for site in range(sampler.length):
        rows[:, site] = streams.mix(streams.skip(keys, site)) % np.uint64(sampler.states)
    return rows


def _mixing_time(sampler: Sampler) -> int:
    """The sweeps, a power of two, after which a chain is no more like its own past than like another's."""
    chains = random_rows(sampler, _PROBE_CHAINS, _PROBE_SEED, "mixing")
    lag = 4
    with progress.task("Checking that chains mix"):
        sampler.sweep(chains, lag, streams.stream_keys(_PROBE_SEED, "mixing", len(chains)))
        while lag <= _LONGEST_MIXING:
            past = chains.copy()
            sampler.sweep(chains, lag, streams.stream_keys(_PROBE_SEED, f"mixing {lag}", len(chains)))
            memory = (chains == past).astype(np.int64) - (chains == np.roll(past, 1, axis=0))
            # Over whole rows, and at each site, where a few stuck ones would be lost in the total.
            if not _exceeds_noise(memory.sum(axis=1), 2) and not _exceeds_noise(memory, 4):
                return lag
            lag *= 2
    raise NotMixingError(
        f"chains of this model have not mixed after {_LONGEST_MIXING:,} sweeps, so it has no checked "
        "equilibrium; to sample it anyway, choose a burn-in (--sweeps)"
    )


def _exceeds_noise(values: NDArray[np.int64], standard_errors: int) -> bool:
    """Whether any column's sum is that far above 0. In integers, to agree on every processor."""
    total = np.maximum(values.sum(axis=0), 0)
    return bool((total**2 > standard_errors**2 * (values**2).sum(axis=0)).any())
