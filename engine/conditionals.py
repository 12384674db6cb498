"""One site's conditional distribution in a batch of rows, and a draw from it.

A row's result never depends on its batch or on the processor: its logits are the field plus the couplings by
rising neighbour, and its letters' weights are summed in order. There are two ways to those same sums. `add_rows`
adds one vector over the letters for each row and neighbour. `look_up_columns` has a lane for each row, and holds
the couplings in registers, which is several times as fast but needs AVX-512 and consecutive rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .backend import Floats
from .jit import CACHE_LINE, HAS_AVX512, aligned_zeros, inline
from .sampler import Sequences
from .vector import (
    ABSENT,
    Width,
    exp,
    filled,
    is_below,
    load,
    load_columns,
    load_split,
    look_up,
    maximum,
    prefetch,
    store,
)

BATCH = 64

_TILE = 24  # neighbours whose couplings stay in the L1 cache while a batch passes over them
_ALL: Width = (0,) * BATCH
_LANES: Width = (0,) * (16 if HAS_AVX512 else 8)


class Tables(NamedTuple):
    fields: Floats  # (L, width)
    couplings: Floats  # (edges, q, width): what a neighbour's letter adds to the site's logits, in `split_layout`
    starts: NDArray[np.uint64]
    neighbours: NDArray[np.uint32]
    reversed: NDArray[np.uint32]  # the same pair's edge from the other site, whose block is the transpose
    scale: float  # of all logits


class Batch(NamedTuple):
    """Scratch space for the rows that are updated together."""

    rows: NDArray[np.uint32]
    thresholds: Floats  # and then the letters that they select
    by_row: Floats  # (rows, width)
    logits: Floats  # (width, rows), and then the cumulative weights

    @classmethod
    def empty(cls, width: Width) -> "Batch":
        shapes = (BATCH,), (BATCH, len(width)), (len(width), BATCH)
        return cls(np.zeros(BATCH, np.uint32), *(aligned_zeros(*shape) for shape in shapes))


@inline
def add_rows(
    tables: Tables, site: Any, letters: Sequences, batch: Batch, size: int, width: Width, next_site: Any = -1
) -> None:
    """Fill in the logits of `batch.rows`, four at a time. Rows beyond `size` are stale but valid.

    Given the `next_site`, it fetches couplings from memory while it works on those before them.
    """
    couplings, sums, rows, step = tables.couplings, batch.by_row, batch.rows, len(width)
    states, end = couplings.shape[1], np.int64(tables.starts[site + 1])
    for slot in range(size + -size % 4):
        store(sums, slot * step, load(tables.fields, site * step, width))
    for tile in range(np.int64(tables.starts[site]), end, _TILE):
        ahead = (tile + _TILE if tile + _TILE < end else np.int64(tables.starts[next_site])) * states * step
        for slot in range(0, size, 4):
            row0, row1, row2, row3 = rows[slot], rows[slot + 1], rows[slot + 2], rows[slot + 3]
            sum0, sum1 = load(sums, slot * step, width), load(sums, (slot + 1) * step, width)
            sum2, sum3 = load(sums, (slot + 2) * step, width), load(sums, (slot + 3) * step, width)
            for edge in range(np.uint64(tile), np.uint64(min(tile + _TILE, end))):
                neighbour, block = tables.neighbours[edge], np.int64(edge) * states * step
                sum0 = sum0 + load_split(couplings, block, letters[row0, neighbour], states, width)
                sum1 = sum1 + load_split(couplings, block, letters[row1, neighbour], states, width)
                sum2 = sum2 + load_split(couplings, block, letters[row2, neighbour], states, width)
                sum3 = sum3 + load_split(couplings, block, letters[row3, neighbour], states, width)
                for _ in range(3 if next_site >= 0 else 0):
                    prefetch(couplings, ahead)
                    ahead += CACHE_LINE // 4
            store(sums, slot * step, sum0)
            store(sums, (slot + 1) * step, sum1)
            store(sums, (slot + 2) * step, sum2)
            store(sums, (slot + 3) * step, sum3)
    for slot in range(0, size, 8):
        for letter in range(0, step, 4):
            _store_four(batch.logits, letter * BATCH + slot, load_columns(sums, slot * step + letter, width))


@inline
def look_up_columns(tables: Tables, site: Any, columns: Sequences, first: int, batch: Batch, width: Width) -> None:
    """Fill in the logits of a whole batch of rows from `first` on, four letters at a time. `columns` is (L, N)."""
    couplings, fields, states = tables.couplings, tables.fields, tables.couplings.shape[1]
    for a in range(0, len(width), 4):
        sum0, sum1 = filled(fields[site, a], _ALL), filled(fields[site, a + 1], _ALL)
        sum2, sum3 = filled(fields[site, a + 2], _ALL), filled(fields[site, a + 3], _ALL)
        b, c, d = min(a + 1, states - 1), min(a + 2, states - 1), min(a + 3, states - 1)
        for edge in range(tables.starts[site], tables.starts[site + 1]):
            letters = tables.neighbours[edge] * columns.shape[1] + first
            block = tables.reversed[edge] * states * len(width)
            sum0 = sum0 + look_up(load_split(couplings, block, a, states, width), columns, letters, _ALL)
            sum1 = sum1 + look_up(load_split(couplings, block, b, states, width), columns, letters, _ALL)
            sum2 = sum2 + look_up(load_split(couplings, block, c, states, width), columns, letters, _ALL)
            sum3 = sum3 + look_up(load_split(couplings, block, d, states, width), columns, letters, _ALL)
        _store_four(batch.logits, a * BATCH, (sum0, sum1, sum2, sum3))


@inline
def _store_four(logits: Floats, start: int, letters: Any) -> None:
    store(logits, start, letters[0])
    store(logits, start + BATCH, letters[1])
    store(logits, start + 2 * BATCH, letters[2])
    store(logits, start + 3 * BATCH, letters[3])


@inline
def draw(batch: Batch, size: int, scale: float, width: Width) -> None:
    """Replace the thresholds by the letters that they select. Each lane works for one row."""
    logits = batch.logits
    for slot in range(0, size, len(_LANES)):
        top, cumulative, passed = filled(ABSENT, _LANES), filled(0.0, _LANES), filled(0.0, _LANES)
        for letter in range(len(width)):
            top = maximum(top, load(logits, letter * BATCH + slot, _LANES))
        for letter in range(len(width)):
            cumulative = cumulative + exp(load(logits, letter * BATCH + slot, _LANES) - top, scale)
            store(logits, letter * BATCH + slot, cumulative)
        goal = cumulative * load(batch.thresholds, slot, _LANES)
        for letter in range(len(width)):
            passed = passed + is_below(load(logits, letter * BATCH + slot, _LANES), goal)
        store(batch.thresholds, slot, passed)
