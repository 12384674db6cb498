"""The sampler seam: what evolution and learning need from a model, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .streams import skip
from .threads import in_parallel, shares

SAMPLER_VERSION = 1
"""Raised whenever a seed stops giving the same sequences."""

Sequences = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Tick = Callable[[float], object]

# In nanoseconds: a piece of work must repay its hand-over to a thread, and must not keep Ctrl-C waiting.
_SHORTEST_PIECE = 200_000
_LONGEST_PIECE = 200_000_000


class SiteChoice(NamedTuple):
    """Walker's alias table: slot k gives site k below its cutoff (out of 2**40), and its alias above."""

    cutoffs: NDArray[np.uint64]
    aliases: NDArray[np.uint32]

    @classmethod
    def with_rates(cls, rates: NDArray[np.float64]) -> "SiteChoice":
        rates_left = rates.tolist()
        fair_share = float(np.cumsum(rates)[-1]) / len(rates)
        slow = [site for site, rate in enumerate(rates_left) if rate < fair_share]
        fast = [site for site, rate in enumerate(rates_left) if rate >= fair_share]
        choice = cls(np.full(len(rates), 2**40, np.uint64), np.arange(len(rates), dtype=np.uint32))
        while slow and fast:
            slot, alias = slow.pop(), fast.pop()
            choice.cutoffs[slot], choice.aliases[slot] = int(rates_left[slot] / fair_share * 2**40), alias
            rates_left[alias] -= fair_share - rates_left[slot]
            (slow if rates_left[alias] < fair_share else fast).append(alias)
        return choice


class Sampler(ABC):
    """Gibbs updates on rows of letters, in place. Each row draws from its own stream.

    Subclasses update one block of rows; this class cuts the work up and spreads it over the threads.
    """

    _rows_together = 8

    def __init__(self, length: int, states: int, update_nanoseconds: float) -> None:
        self.length = length
        self.states = states
        self._update_nanoseconds = update_nanoseconds
        self._all_sites_alike = SiteChoice.with_rates(np.ones(length))

    def advance(
        self,
        sequences: Sequences,
        counts: NDArray[np.int64],
        keys: Keys,
        sites: SiteChoice | None = None,
        tick: Tick | None = None,
    ) -> int:
        """Give row n `counts[n]` updates at random sites, and return how many letters changed.

        `tick` is told the number of updates made, as they are made.
        """
        choice = sites or self._all_sites_alike

        def work(rows: slice, done: int, most: int) -> tuple[int, int]:
            due = np.minimum(np.maximum(counts[rows] - done, 0), most)
            return self._advance(sequences[rows], due, skip(keys[rows], done), choice), int(due.sum())

        self._check(sequences, counts, keys)
        return self._share_out(work, len(keys), int(counts.max(initial=0)), 1, 16384, tick)

    def sweep(self, sequences: Sequences, sweeps: int, keys: Keys, tick: Tick | None = None) -> int:
        """Update every site in turn, `sweeps` times: the faster way to the same equilibrium."""

        def work(rows: slice, done: int, most: int) -> tuple[int, int]:
            block, due = sequences[rows], min(sweeps - done, most)
            return self._sweep(block, due, skip(keys[rows], done * self.length)), block.size * due

        self._check(sequences, keys)
        return self._share_out(work, len(keys), sweeps, self.length, 2048, tick)

    @abstractmethod
    def _advance(self, block: Sequences, counts: NDArray[np.int64], keys: Keys, sites: SiteChoice) -> int: ...

    @abstractmethod
    def _sweep(self, block: Sequences, sweeps: int, keys: Keys) -> int: ...

    def _check(self, sequences: Sequences, *per_row: NDArray[np.integer]) -> None:
        if sequences.dtype != np.uint8 or not sequences.flags.c_contiguous:
            raise ValueError("sequences must be a C-contiguous array of uint8")
        if any(sequences.shape != (len(values), self.length) for values in per_row):
            raise ValueError(f"sequences must have {self.length} columns, and one row for each key and count")
        if sequences.max(initial=0) >= self.states:
            raise ValueError(f"sequences must hold letters below {self.states}, and no gaps")

    def _share_out(
        self,
        work: Callable[[slice, int, int], tuple[int, int]],
        rows: int,
        steps: int,
        updates_per_step: int,
        largest_block: int,
        tick: Tick | None,
    ) -> int:
        """Run `work(rows, steps done, most steps to take)` until all rows have taken `steps`."""
        step_cost = updates_per_step * self._update_nanoseconds
        smallest = max(8, int(_SHORTEST_PIECE / (step_cost * max(steps, 1))))
        blocks = shares(
            rows, smallest, max(8, min(largest_block, int(_LONGEST_PIECE / step_cost))), self._rows_together
        )
        most = max(1, int(_LONGEST_PIECE / (step_cost * blocks[0].stop))) if blocks else 1
        changes = 0
        for done in range(0, steps, most):
            for changed, updates in in_parallel(lambda block, done=done: work(block, done, most), blocks):
                changes += changed
                if tick:
                    tick(updates)
        return changes
