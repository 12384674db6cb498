"""Gibbs sampling of Potts models on the GPU: one thread for each row, with its logits in registers.

Sums run in the CPU engine's order, so a seed gives the same sequences, apart from rare ties in rounding.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import float32
from numpy.typing import NDArray

from .. import draws
from ..backend import Floats
from ..graph import Graph
from ..sampler import Keys, Sampler, Sequences, SiteChoice, Tick
from ..streams import STRIDE
from .launch import batches, cuda, gpu_kernel, launch, on_gpu, require_room, upload

_mix, _site_of, _threshold_of = map(on_gpu, (draws.mix, draws.site_of, draws.threshold_of))

# Bounds on one launch, which keep it to a second or so and Ctrl-C alive.
_MOST_LOOKUPS = 2e10
_LEAST_ROWS = 20_000  # fewer take as long, because they leave the card idle


@gpu_kernel
def lay_out(
    couplings: Any, owners: Any, neighbours: Any, pairs: Any, edges: int, by_own_letter: bool, table: Any
) -> None:
    """Fill the table (edge, own letter, neighbour's letter), or with the last two swapped."""
    states, index = table.shape[1], cuda.grid(1)
    edge, row, column = index // (states * states), index // states % states, index % states
    if edge < edges:
        is_as_stored = (owners[edge] < neighbours[edge]) == by_own_letter
        table[edge, row, column] = (
            couplings[pairs[edge], row, column] if is_as_stored else couplings[pairs[edge], column, row]
        )


@cache
def update_kernel(states: int, in_turn: bool) -> Any:
    """Compiled for each alphabet's size, so that the loops over letters unroll.

    In a sweep all threads are at one site, and a table by own letter lets them read one cache line together. At random
    sites each thread is alone, and a table by the neighbour's letter keeps its own reads together.
    """
    own_step, other_step = (states, 1) if in_turn else (1, states)

    @gpu_kernel
    def update(
        columns: Any,
        counts: Any,
        keys: Any,
        fields: Any,
        table: Any,
        starts: Any,
        neighbours: Any,
        cutoffs: Any,
        aliases: Any,
        changes: Any,
    ) -> None:
        row, length = cuda.grid(1), columns.shape[0]
        if row >= columns.shape[1]:
            return
        logits = cuda.local.array(states, float32)
        state, changed = keys[row], 0
        for step in range(counts[row]):
            draw = _mix(state)
            state += STRIDE
            site = np.uint32(step % length) if in_turn else _site_of(draw, cutoffs, aliases)
            for a in range(states):
                logits[a] = fields[site, a]
            for edge in range(starts[site], starts[site + 1]):
                first = np.int64(edge) * (states * states) + np.int64(columns[neighbours[edge], row]) * other_step
                for a in range(states):
                    logits[a] += table[np.uint64(first + a * own_step)]
            top, cumulative = logits[0], np.float32(0)
            for a in range(states):
                top = max(top, logits[a])
            for a in range(states):
                cumulative += np.float32(math.exp(logits[a] - top))
                logits[a] = cumulative
            goal, letter = cumulative * _threshold_of(draw), 0
            for a in range(states - 1):
                letter += 1 if logits[a] < goal else 0
            changed += 1 if columns[site, row] != letter else 0
            columns[site, row] = letter
        changes[row] = changed

    return update


class DeviceModel:
    """A model's arrays on the card."""

    def __init__(self, fields: Floats, pairs: NDArray[np.int32], couplings: Floats) -> None:
        (self.length, self.states), graph = fields.shape, Graph.of(len(fields), pairs)
        require_room(4 * couplings.nbytes, f"a model with L = {self.length}")
        self.edges = len(graph.neighbours)
        self.fields, self.couplings = upload(fields), upload(couplings)
        self.starts, self.neighbours, self.edge_pairs = (upload(part.astype(np.int64)) for part in graph)
        self._owners = upload(np.repeat(np.arange(self.length), np.diff(graph.starts.astype(np.int64))))
        self._table = cuda.device_array((max(self.edges, 1), self.states, self.states), np.float32)
        self._flat_table = self._table.reshape(self._table.size)
        self.laid_out_for: bool | None = None
        """Whether the table is for sweeps. Set it to None when the couplings change."""

    def update(self, columns: Any, counts: Any, keys: Any, sites: tuple[Any, Any], in_turn: bool, changes: Any) -> None:
        """All arguments are on the card, and the letters are by column."""
        if self.laid_out_for is not in_turn:
            graph = self._owners, self.neighbours, self.edge_pairs, self.edges
            launch(lay_out, self.edges * self.states**2, self.couplings, *graph, in_turn, self._table)
            self.laid_out_for = in_turn
        model = self.fields, self._flat_table, self.starts, self.neighbours
        launch(update_kernel(self.states, in_turn), columns.shape[1], columns, counts, keys, *model, *sites, changes)


class CudaSampler(Sampler):
    def __init__(self, fields: Floats, pairs: NDArray[np.int32], couplings: Floats) -> None:
        super().__init__(*fields.shape, update_nanoseconds=1)
        self._model = DeviceModel(fields, pairs, couplings)

    def _advance(self, block: Sequences, counts: NDArray[np.int64], keys: Keys, sites: SiteChoice) -> int:
        return self._update(block, counts, keys, sites, in_turn=False)

    def _sweep(self, block: Sequences, sweeps: int, keys: Keys) -> int:
        return self._update(block, np.full(len(block), sweeps * self.length), keys, self._all_sites_alike, in_turn=True)

    def _update(self, block: Sequences, counts: NDArray[np.int64], keys: Keys, sites: SiteChoice, in_turn: bool) -> int:
        columns, changes = upload(block.T), cuda.device_array(len(block), np.int64)
        self._model.update(
            columns, upload(counts), upload(keys), (upload(sites.cutoffs), upload(sites.aliases)), in_turn, changes
        )
        block[:] = columns.copy_to_host().T
        return int(changes.copy_to_host().sum())

    def _share_out(
        self,
        work: Callable[[slice, int, int], tuple[int, int]],
        rows: int,
        steps: int,
        updates_per_step: int,
        largest_block: int,
        tick: Tick | None,
    ) -> int:
        """One batch after another, each as large as the card allows."""
        changes, lookups = 0, updates_per_step * (20 + self._model.edges / self.length)
        for batch in batches(rows, self.length + 32):
            most = max(1, int(_MOST_LOOKUPS / (lookups * max(batch.stop - batch.start, _LEAST_ROWS))))
            for done in range(0, steps, most):
                changed, updates = work(batch, done, most)
                changes += changed
                if tick:
                    tick(updates)
        return changes
