"""Gibbs sampling of Potts models on the CPU.

Both kinds of update redraw one site in a batch of rows, so that the site's couplings are fetched once for all.
"""

import numpy as np
from numpy.typing import NDArray

from .backend import Floats
from .conditionals import BATCH, Batch, Tables, add_rows, draw, look_up_columns
from .draws import mix, site_of, threshold_of
from .graph import Graph
from .jit import CACHE_LINE, HAS_AVX512, aligned_zeros, inline, kernel
from .sampler import Keys, Sampler, Sequences, SiteChoice
from .streams import STRIDE
from .threads import for_each, shares
from .vector import ABSENT, Width, prefetch, row_width, split_layout

_NO_ROW = -1


class PottsSampler(Sampler):
    """Takes fields (L, q), the coupled pairs (P, 2) with i < j, and their couplings (P, q, q)."""

    _rows_together = BATCH

    def __init__(self, fields: Floats, pairs: NDArray[np.integer], couplings: Floats) -> None:
        length, states = fields.shape
        super().__init__(length, states, update_nanoseconds=20 + 4 * len(pairs) / length)
        self._graph = Graph.of(length, pairs)
        self._width = row_width(states)
        self._tables = Tables(
            aligned_zeros(length, len(self._width)),
            aligned_zeros(2 * len(pairs), states, len(self._width)),
            self._graph.starts,
            self._graph.neighbours,
            self._graph.reversed_edges(),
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
        return _advance(self._tables, block, counts, keys, sites, Batch.empty(self._width), self._width)

    def _sweep(self, block: Sequences, sweeps: int, keys: Keys) -> int:
        return _sweep(self._tables, block, sweeps, keys, Batch.empty(self._width), self._width)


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


@kernel
def _sweep(tables: Tables, letters: Sequences, sweeps: int, keys: Keys, batch: Batch, width: Width) -> int:
    (count, length), changes, position = letters.shape, 0, np.uint64(0)
    # An odd number of batches spreads the columns over the cache's sets.
    columns = np.zeros((length, (-(-count // BATCH) | 1) * BATCH), np.uint8)
    _copy(letters, columns.T, count)
    for _ in range(sweeps):
        for site in range(np.uint32(length)):
            for first in range(0, count, BATCH):
                size = min(BATCH, count - first)
                for slot in range(np.uint64(size)):
                    batch.rows[slot] = np.uint64(first) + slot
                    batch.thresholds[slot] = threshold_of(mix(keys[np.uint64(first) + slot] + position))
                if HAS_AVX512 and size > BATCH // 4:
                    look_up_columns(tables, site, columns, first, batch, width)
                else:
                    add_rows(tables, site, columns.T, batch, size, width)
                draw(batch, size, tables.scale, width)
                for slot in range(np.uint64(size)):
                    letter = np.uint8(np.int32(batch.thresholds[slot]))
                    changes += columns[site, np.uint64(first) + slot] != letter
                    columns[site, np.uint64(first) + slot] = letter
            position += STRIDE
    _copy(columns.T, letters, count)
    return changes


@inline
def _copy(source: Sequences, target: Sequences, rows: int) -> None:
    for row in range(np.uint64(rows)):
        for site in range(np.uint64(source.shape[1])):
            target[row, site] = source[row, site]


@kernel
def _advance(
    tables: Tables,
    letters: Sequences,
    counts: NDArray[np.int64],
    keys: Keys,
    sites: SiteChoice,
    batch: Batch,
    width: Width,
) -> int:
    """Each row waits in line at the site it has drawn, and the sites with a line take turns.

    Uses up `counts` and `keys`.
    """
    length = letters.shape[1]
    first_in_line, next_in_line = np.empty(length, np.int32), np.empty(len(letters), np.int32)
    thresholds = np.empty(len(letters), np.float32)
    turns = np.zeros(length + 1, np.uint32)  # a ring of the sites that have a line
    for site in range(length):
        first_in_line[site] = _NO_ROW
    changes, next_turn, last_turn, entered, size = 0, 0, 0, 0, 0
    site, waiting = np.uint32(0), _NO_ROW
    while True:
        # The rows just updated, or the next ones to enter, line up for their next update.
        for slot in range(size):
            row = batch.rows[slot]
            if counts[row] > 0:
                bits = mix(keys[row])
                keys[row] += STRIDE
                counts[row] -= 1
                thresholds[row] = threshold_of(bits)
                drawn = site_of(bits, sites.cutoffs, sites.aliases)
                if first_in_line[drawn] == _NO_ROW:
                    turns[last_turn] = drawn
                    last_turn = last_turn + 1 if last_turn < length else 0
                next_in_line[row] = first_in_line[drawn]
                first_in_line[drawn] = row
        size = 0
        if entered < len(letters):
            while size < BATCH and entered < len(letters):
                batch.rows[size] = entered
                size, entered = size + 1, entered + 1
            continue
        if waiting == _NO_ROW:
            if next_turn == last_turn:
                return changes
            site = turns[next_turn]
            next_turn = next_turn + 1 if next_turn < length else 0
            waiting, first_in_line[site] = first_in_line[site], _NO_ROW
        while size < BATCH and waiting != _NO_ROW:
            row = np.uint32(waiting)
            batch.rows[size], batch.thresholds[size] = row, thresholds[row]
            for line in range(0, min(length, 256) + CACHE_LINE - 1, CACHE_LINE):
                prefetch(letters, row * length + line)
            size, waiting = size + 1, next_in_line[row]
        add_rows(tables, site, letters, batch, size, width, turns[next_turn] if waiting == _NO_ROW else site)
        draw(batch, size, tables.scale, width)
        for slot in range(size):
            row, letter = batch.rows[slot], np.uint8(np.int32(batch.thresholds[slot]))
            changes += letters[row, site] != letter
            letters[row, site] = letter
