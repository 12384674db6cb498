"""Gibbs sampling of Potts models on the CPU.

Both kinds of update are built on one step, `_redraw`, which updates one site in a batch of rows, so that the
site's couplings are fetched once for all of them. A row's result never depends on its batch: its logits are
the field plus the couplings by rising neighbour, and its letters' weights are summed in order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .draws import mix, site_of, threshold_of
from .graph import Graph
from .jit import aligned_zeros, inline, kernel
from .sampler import Keys, Sampler, Sequences, SiteChoice
from .streams import STRIDE
from .threads import for_each, shares
from .vector import (
    ABSENT,
    LANES,
    Width,
    exp,
    filled,
    is_below,
    load,
    load_columns,
    load_split,
    maximum,
    row_width,
    split_layout,
    store,
)

Floats = NDArray[np.float32]

_BATCH = 128
_NO_ROW = -1


class _Tables(NamedTuple):
    fields: Floats  # (L, width)
    couplings: Floats  # (edges, q, width): what a neighbour's letter adds to the site's logits, in `split_layout`
    starts: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    scale: float  # of all logits


class _Batch(NamedTuple):
    """Scratch space for the rows that are updated together."""

    rows: NDArray[np.uint32]
    thresholds: Floats
    logits: Floats  # (rows, width)
    by_letter: Floats  # (width, 8): eight rows' logits, then their cumulative weights

    @classmethod
    def empty(cls, width: Width) -> "_Batch":
        return cls(
            np.zeros(_BATCH, np.uint32),
            np.zeros(_BATCH, np.float32),
            aligned_zeros(_BATCH, len(width)),
            aligned_zeros(len(width), len(LANES)),
        )


class PottsSampler(Sampler):
    """Takes fields (L, q), the coupled pairs (P, 2) with i < j, and their couplings (P, q, q)."""

    def __init__(self, fields: Floats, pairs: NDArray[np.integer], couplings: Floats) -> None:
        length, states = fields.shape
        super().__init__(length, states, update_nanoseconds=20 + 4 * len(pairs) / length)
        self._graph = Graph.of(length, pairs)
        self._width = row_width(states)
        self._tables = _Tables(
            aligned_zeros(length, len(self._width)),
            aligned_zeros(2 * len(pairs), states, len(self._width)),
            self._graph.starts,
            self._graph.neighbours,
            1.0,
        )
        self._tables.fields[:] = ABSENT
        self.set_parameters(fields, couplings)

    def set_parameters(self, fields: Floats, couplings: Floats | None = None) -> None:
        """Take new values for the same pairs, as a fit does at every step."""
        self._tables.fields[:, : self.states] = fields
        if couplings is None:
            return
        blocks = np.ascontiguousarray(couplings, np.float32)
        layout, table = split_layout(self.states, self._width), self._tables.couplings.reshape(-1)
        for_each(
            lambda sites: _lay_out(blocks, self._graph, sites.start, sites.stop, layout, table),
            shares(self.length, 16, 256),
        )

    def temper(self, fields: Floats, scale: float) -> None:
        """Sample with these fields, and the couplings times `scale` > 0, without laying those out again."""
        self._tables = self._tables._replace(scale=float(scale))
        self.set_parameters(fields / np.float32(scale))

    def _advance(self, block: Sequences, counts: NDArray[np.int64], keys: Keys, sites: SiteChoice) -> int:
        return _advance(self._tables, block, counts, keys, sites, _Batch.empty(self._width), self._width)

    def _sweep(self, block: Sequences, sweeps: int, keys: Keys) -> int:
        return _sweep(self._tables, block, sweeps, keys, _Batch.empty(self._width), self._width)


@kernel
def _lay_out(
    couplings: Floats, graph: Graph, first_site: int, last_site: int, layout: NDArray[np.uint32], table: Floats
) -> None:
    states = couplings.shape[1]
    for site in range(first_site, last_site):
        for edge in range(graph.starts[site], graph.starts[site + 1]):
            pair, site_is_first = graph.pairs[edge], site < graph.neighbours[edge]
            block = table[np.int64(edge) * layout.size :]
            for b in range(states):
                for a in range(states):
                    block[layout[b, a]] = couplings[pair, a, b] if site_is_first else couplings[pair, b, a]


@inline
def _sum_logits(tables: _Tables, site: Any, letters: Sequences, batch: _Batch, size: int, width: Width) -> None:
    """Four rows at a time, to keep the adders busy. Rows beyond `size` are stale but valid."""
    couplings, logits, rows, step = tables.couplings, batch.logits, batch.rows, len(width)
    states = couplings.shape[1]
    field = load(tables.fields, site * step, width)
    for slot in range(0, size, 4):
        row0, row1, row2, row3 = rows[slot], rows[slot + 1], rows[slot + 2], rows[slot + 3]
        sum0 = sum1 = sum2 = sum3 = field
        for edge in range(tables.starts[site], tables.starts[site + 1]):
            neighbour, block = tables.neighbours[edge], np.int64(edge) * states * step
            sum0 = sum0 + load_split(couplings, block, letters[row0, neighbour], states, width)
            sum1 = sum1 + load_split(couplings, block, letters[row1, neighbour], states, width)
            sum2 = sum2 + load_split(couplings, block, letters[row2, neighbour], states, width)
            sum3 = sum3 + load_split(couplings, block, letters[row3, neighbour], states, width)
        store(logits, slot * step, sum0)
        store(logits, (slot + 1) * step, sum1)
        store(logits, (slot + 2) * step, sum2)
        store(logits, (slot + 3) * step, sum3)


@inline
def _draw_eight(batch: _Batch, slot: int, scale: float, width: Width) -> None:
    """Replace eight rows' thresholds by the letters they select. Each lane works for one row."""
    by_letter, lanes = batch.by_letter, len(LANES)
    top = filled(ABSENT, LANES)
    for letter in range(0, len(width), 4):
        a, b, c, d = load_columns(batch.logits, slot * len(width) + letter, width)
        top = maximum(top, maximum(maximum(a, b), maximum(c, d)))
        store(by_letter, letter * lanes, a)
        store(by_letter, (letter + 1) * lanes, b)
        store(by_letter, (letter + 2) * lanes, c)
        store(by_letter, (letter + 3) * lanes, d)
    cumulative = filled(0.0, LANES)
    for letter in range(len(width)):
        cumulative = cumulative + exp(load(by_letter, letter * lanes, LANES) - top, scale)
        store(by_letter, letter * lanes, cumulative)
    goal = cumulative * load(batch.thresholds, slot, LANES)
    passed = filled(0.0, LANES)
    for letter in range(0, len(width), 2):
        first, second = load(by_letter, letter * lanes, LANES), load(by_letter, (letter + 1) * lanes, LANES)
        passed = passed + (is_below(first, goal) + is_below(second, goal))
    store(batch.thresholds, slot, passed)


@inline
def _redraw(tables: _Tables, site: Any, letters: Sequences, batch: _Batch, size: int, width: Width) -> int:
    """Redraw one site in the batch's first `size` rows, and return how many of them changed."""
    _sum_logits(tables, site, letters, batch, size, width)
    for slot in range(0, size, len(LANES)):
        _draw_eight(batch, slot, tables.scale, width)
    changes = 0
    for slot in range(size):
        row, letter = batch.rows[slot], np.uint8(np.int32(batch.thresholds[slot]))
        changes += letters[row, site] != letter
        letters[row, site] = letter
    return changes


@kernel
def _sweep(tables: _Tables, letters: Sequences, sweeps: int, keys: Keys, batch: _Batch, width: Width) -> int:
    changes, position = 0, np.uint64(0)
    for _ in range(sweeps):
        for site in range(letters.shape[1]):
            for first in range(0, len(letters), _BATCH):
                size = min(_BATCH, len(letters) - first)
                for slot in range(size):
                    row = np.uint32(first + slot)
                    batch.rows[slot] = row
                    batch.thresholds[slot] = threshold_of(mix(keys[row] + position))
                changes += _redraw(tables, np.uint32(site), letters, batch, size, width)
            position += STRIDE
    return changes


@kernel
def _advance(
    tables: _Tables,
    letters: Sequences,
    counts: NDArray[np.int64],
    keys: Keys,
    sites: SiteChoice,
    batch: _Batch,
    width: Width,
) -> int:
    """Each row waits in line at the site it has drawn, and the sites with a line take turns.

    Uses up `counts` and `keys`.
    """
    length = letters.shape[1]
    first_in_line, next_in_line = np.empty(length, np.int32), np.empty(len(letters), np.int32)
    thresholds = np.empty(len(letters), np.float32)
    turns = np.empty(length + 1, np.uint32)  # a ring of the sites that have a line
    for site in range(length):
        first_in_line[site] = _NO_ROW
    changes, next_turn, last_turn, entered, size = 0, 0, 0, 0, 0
    site, waiting = np.uint32(0), _NO_ROW
    while True:
        # The rows just updated, or the next ones to enter, line up for their next update.
        for slot in range(size):
            row = batch.rows[slot]
            if counts[row] > 0:
                draw = mix(keys[row])
                keys[row] += STRIDE
                counts[row] -= 1
                thresholds[row] = threshold_of(draw)
                drawn = site_of(draw, sites.cutoffs, sites.aliases)
                if first_in_line[drawn] == _NO_ROW:
                    turns[last_turn] = drawn
                    last_turn = last_turn + 1 if last_turn < length else 0
                next_in_line[row] = first_in_line[drawn]
                first_in_line[drawn] = row
        size = 0
        if entered < len(letters):
            while size < _BATCH and entered < len(letters):
                batch.rows[size] = entered
                size, entered = size + 1, entered + 1
            continue
        if waiting == _NO_ROW:
            if next_turn == last_turn:
                return changes
            site = turns[next_turn]
            next_turn = next_turn + 1 if next_turn < length else 0
            waiting, first_in_line[site] = first_in_line[site], _NO_ROW
        while size < _BATCH and waiting != _NO_ROW:
            row = np.uint32(waiting)
            batch.rows[size], batch.thresholds[size] = row, thresholds[row]
            size, waiting = size + 1, next_in_line[row]
        changes += _redraw(tables, site, letters, batch, size, width)
