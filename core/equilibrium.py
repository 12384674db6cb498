"""Sequences at a model's equilibrium, after a burn-in that has been checked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..engine import streams
from ..engine.sampler import Sampler, SiteChoice
from . import progress
from .errors import PottsbenchError, require_at_least, require_memory
from .truth import Model

LONGEST_BURN_IN = 4096
CHAINS = 512
"""Enough to hold a model's subfamilies, where a burn-in for every row would cost too much."""

# Test chains have a seed of their own, so that what they measure belongs to the model alone.
_PROBE_SEED = 0


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """Draws from a sampler's stationary distribution.

    mixed: whether test chains forgot their past within the burn-in; None if it was set, not measured.
    probes: those chains, after the burn-in.
    """

    model: Model
    burn_in: int
    mixed: bool | None
    probes: NDArray[np.uint8]

    @classmethod
    def of(cls, model: Model, sweeps: int | None = None) -> "Equilibrium":
        """Measure the burn-in, unless `sweeps` sets it. The model keeps what was measured, in its file too."""
        sampler, kept = model.sampler, model.measured
        if sweeps is None:
            if "probes" not in kept:
                kept["burn_in"], kept["mixed"], kept["probes"] = _measure_burn_in(model)
            return kept.setdefault("equilibrium", cls(model, int(kept["burn_in"]), bool(kept["mixed"]), kept["probes"]))
        require_at_least("the number of sweeps", sweeps, 1)
        return cls(model, sweeps, None, _run_chains(model, _probe_count(sampler), sweeps, _PROBE_SEED, "probe"))

    @property
    def sampler(self) -> Sampler:
        return self.model.sampler

    def draw(self, count: int, seed: int, purpose: str, sampler: Sampler | None = None) -> NDArray[np.uint8]:
        """The ends of `count` independent chains. Row k does not depend on `count`.

        sampler: the model's on another device.
        """
        return _run_chains(self.model, count, self.burn_in, seed, purpose, sampler)

    def extend(self, chains: NDArray[np.uint8], count: int, spacing: int, seed: int, purpose: str) -> NDArray[np.uint8]:
        """`count` rows taken along chains that are at equilibrium, at most `spacing` sweeps apart.

        Rows of one chain are independent if the burn-in is no longer than that. Otherwise they share what the
        model forgets most slowly, such as their subfamily.
        """
        _require_room(self.sampler, count)
        samples = [chains]
        with progress.task("Sampling", -(-count // len(chains)) - 1) as advance:
            while len(samples) * len(chains) < count:
                samples.append(samples[-1].copy())
                keys = streams.stream_keys(seed, f"{purpose} {len(samples)}", len(chains))
                self.sampler.sweep(samples[-1], min(spacing, self.burn_in), keys)
                advance(1)
        return np.concatenate(samples)[:count]

    def change_probability(self, sites: SiteChoice | None = None) -> float:
        """The share of Gibbs updates that change a letter, which links updates to substitutions."""
        return self._even_change_probability if sites is None else self._count_changes(sites)

    @cached_property
    def _even_change_probability(self) -> float:
        return self._count_changes(None)

    def _count_changes(self, sites: SiteChoice | None) -> float:
        chains = self.probes.copy()
        counts = np.full(len(chains), 8 * self.sampler.length)
        changes = updates = 0
        while changes < 100_000 and updates < 20_000_000:
            keys = streams.stream_keys(_PROBE_SEED, f"changes {updates}", len(chains))
            changes += self.sampler.advance(chains, counts, keys, sites)
            updates += int(counts.sum())
        if changes == 0:
            raise PottsbenchError("this model is frozen: no letter ever changes, so it cannot evolve")
        return changes / updates


def _require_room(sampler: Sampler, count: int) -> None:
    require_at_least("the number of sequences", count, 1)
    require_memory(count * (6 * sampler.length + 300), f"a sample of N = {count:,}")


def _run_chains(
    model: Model, count: int, sweeps: int, seed: int, purpose: str, sampler: Sampler | None = None
) -> NDArray[np.uint8]:
    sampler = sampler or model.sampler
    _require_room(sampler, count)
    chains = random_rows(sampler, count, seed, purpose, model.measured.get("start"))
    with progress.task("Sampling", chains.size * sweeps) as advance:
        sampler.sweep(chains, sweeps, streams.stream_keys(seed, purpose, count), advance)
    return chains


def random_rows(
    sampler: Sampler, count: int, seed: int, purpose: str, frequencies: NDArray[np.floating] | None = None
) -> NDArray[np.uint8]:
    """Letters for chains to start from: uniform, or independent with these (L, q) frequencies."""
    keys = streams.stream_keys(seed, f"{purpose} start", count)
    rows = np.empty((count, sampler.length), np.uint8)
    for site in range(sampler.length):
        draws = streams.mix(streams.skip(keys, site))
        if frequencies is None:
            rows[:, site] = draws % np.uint64(sampler.states)
        else:
            rows[:, site] = np.searchsorted(np.cumsum(frequencies[site])[:-1], draws / 2.0**64)
    return rows


def _probe_count(sampler: Sampler) -> int:
    """Short rows say less each, so they need more chains."""
    return max(256, 8192 // sampler.length)


def _measure_burn_in(model: Model) -> tuple[int, bool, NDArray[np.uint8]]:
    """Double the sweeps until a chain is no more like itself halfway than it is like another chain."""
    sampler, sweeps, mixed = model.sampler, 8, False
    with progress.task("Checking that chains mix"):
        chains = _run_chains(model, _probe_count(sampler), sweeps, _PROBE_SEED, "probe")
        while not mixed and sweeps < LONGEST_BURN_IN:
            past = chains.copy()
            sampler.sweep(chains, sweeps, streams.stream_keys(_PROBE_SEED, f"probe {sweeps}", len(chains)))
            sweeps *= 2
            memory = (chains == past).astype(np.int64) - (chains == np.roll(past, 1, axis=0))
            # Over whole rows, and at each site, where a few stuck ones would be lost in the total.
            mixed = not _exceeds_noise(memory.sum(axis=1), 2) and not _exceeds_noise(memory, 4)
    return sweeps, mixed, chains


def _exceeds_noise(values: NDArray[np.int64], standard_errors: int) -> bool:
    """Whether any column's sum is that far above 0. In integers, to agree on every processor."""
    total = np.maximum(values.sum(axis=0), 0)
    return bool((total**2 > standard_errors**2 * (values**2).sum(axis=0)).any())
