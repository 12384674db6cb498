"""Kernels that count: letters at sites and pairs of sites, and matches between rows.

They take alignments by column, shape (L, N), where the code q marks a gap.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import inline, kernel
from .sampler import Tick
from .threads import for_each, in_parallel, shares, slices, thread_count

Letters = NDArray[np.uint8]

_MATCHES_NOTHING = 255
_PANEL = 512  # rows compared with one row at a time
_BLOCK = 64


def site_counts(columns: Letters, weights: NDArray[np.float64], states: int) -> NDArray[np.float64]:
    """Weighted counts of each letter, shape (L, q)."""
    counts = np.zeros((len(columns), states + 1))
    _site_counts(columns, weights, counts)
    return counts[:, :states]


@kernel
def _site_counts(columns: Letters, weights: NDArray[np.float64], counts: NDArray[np.float64]) -> None:
    for site in range(len(columns)):
        for row in range(len(weights)):
            counts[site, columns[site, row]] += weights[row]


def pair_counts(
    columns: Letters, weights: NDArray[np.float64], pairs: NDArray[np.int32], states: int
) -> NDArray[np.float32]:
    """Weighted counts of each pair of letters at the given pairs of sites, shape (P, q, q)."""
    counts = np.empty((len(pairs), states, states), np.float32)
    rows = len(weights) + states**2
    for_each(
        lambda part: _pair_counts(columns, weights, pairs[part], counts[part]),
        shares(len(pairs), 1 + 200_000 // rows, 1 + 100_000_000 // rows),
    )
    return counts


@kernel
def _pair_counts(
    columns: Letters, weights: NDArray[np.float64], pairs: NDArray[np.int32], counts: NDArray[np.float32]
) -> None:
    states = counts.shape[1]
    table = np.empty((states + 1, states + 1))
    for pair in range(len(pairs)):
        first, second = columns[pairs[pair, 0]], columns[pairs[pair, 1]]
        table[:] = 0
        for row in range(len(weights)):
            table[first[row], second[row]] += weights[row]
        for a in range(states):
            for b in range(states):
                counts[pair, a, b] = table[a, b]


def _panels(columns: Letters) -> Letters:
    """Regroup as (panels, L', _PANEL), padded with zeros; L' is a multiple of 4."""
    length, rows = columns.shape
    padded = np.pad(columns, ((0, -length % 4), (0, -rows % _PANEL)))
    return np.ascontiguousarray(padded.reshape(len(padded), -1, _PANEL).transpose(1, 0, 2))


def _queries(columns: Letters) -> Letters:
    """The rows, padded so that the padding of `_panels` never matches."""
    padded = np.pad(columns, ((0, -len(columns) % 4), (0, 0)), constant_values=_MATCHES_NOTHING)
    return np.ascontiguousarray(padded.T)


def _over_row_blocks(work: Callable[[int, int], Any], rows: int, tick: Tick | None) -> Iterator[Any]:
    """Yield `work(start, stop)`, which compares those rows with all earlier ones. `tick` adds up to 1."""
    # A few blocks at a time, so that the results in waiting stay linear in the number of rows.
    starts = range(0, rows, _BLOCK)
    for group in slices(len(starts), 8 * thread_count()):
        yield from in_parallel(lambda start: work(start, min(start + _BLOCK, rows)), starts[group])
        if tick:
            tick((group.stop**2 - group.start**2) / len(starts) ** 2)


@inline
def _count_matches(query: Letters, panel: Letters, running: Letters, matches: NDArray[np.uint16]) -> None:
    """Counts run in bytes, which vectorise best, and move to `matches` before they can overflow."""
    for row in range(_PANEL):
        matches[row] = 0
    for first in range(0, len(query), 252):
        for row in range(_PANEL):
            running[row] = 0
        for site in range(first, min(first + 252, len(query)), 4):
            a, b, c, d = query[site], query[site + 1], query[site + 2], query[site + 3]
            for row in range(_PANEL):
                two = (panel[site, row] == a) + (panel[site + 1, row] == b)
                running[row] += two + (panel[site + 2, row] == c) + (panel[site + 3, row] == d)
        for row in range(_PANEL):
            matches[row] += running[row]


def neighbour_counts(columns: Letters, least_matches: int, tick: Tick | None = None) -> NDArray[np.int64]:
    """For each row, how many rows (itself too) match it at `least_matches` sites; a gap matches a gap."""
    queries, panels = _queries(columns), _panels(columns)
    counts = np.ones(len(queries), np.int64)
    for found in _over_row_blocks(partial(_neighbour_counts, queries, panels, least_matches), len(counts), tick):
        counts[: len(found)] += found
    return counts


@kernel
def _neighbour_counts(queries: Letters, panels: Letters, least: int, start: int, stop: int) -> NDArray[np.int32]:
    found = np.zeros(stop, np.int32)
    running, matches = np.empty(_PANEL, np.uint8), np.empty(_PANEL, np.uint16)
    for first in range(0, stop, _PANEL):
        panel, others = panels[first // _PANEL], found[first:]
        for row in range(start, stop):
            _count_matches(queries[row], panel, running, matches)
            near = np.int32(0)
            for other in range(min(_PANEL, row - first)):
                is_near = matches[other] >= np.uint16(least)
                others[other] += is_near
                near = np.int32(near + is_near)
            found[row] += near
    return found


def identities(
    columns: Letters, gap: int, tick: Tick | None = None, among: int | None = None
) -> Iterator[NDArray[np.float32]]:
    """Yield, in pieces, each row's identity with every earlier row: (1,0), (2,0), (2,1), (3,0) and so on.

    Identity is over the columns where both rows have a residue, and NaN where there is none. With `among`,
    only that many first rows count as earlier.
    """
    is_gap, rows = columns == gap, columns.shape[1]
    letters = _queries(np.where(is_gap, np.uint8(_MATCHES_NOTHING), columns)), _panels(columns)
    residues = _queries(is_gap * np.uint8(_MATCHES_NOTHING)), _panels(is_gap.view(np.uint8))
    return _over_row_blocks(partial(_identities, *letters, *residues, among or rows), rows, tick)


@kernel
def _identities(
    queries: Letters, panels: Letters, residues: Letters, residue_panels: Letters, among: int, start: int, stop: int
) -> NDArray[np.float32]:
    offsets = np.zeros(stop - start + 1, np.int64)
    for row in range(start, stop):
        offsets[row - start + 1] = offsets[row - start] + min(row, among)
    result = np.empty(offsets[-1], np.float32)
    running = np.empty(_PANEL, np.uint8)
    matches, shared = np.empty(_PANEL, np.uint16), np.empty(_PANEL, np.uint16)
    for first in range(0, min(stop, among), _PANEL):
        for row in range(start, stop):
            _count_matches(queries[row], panels[first // _PANEL], running, matches)
            _count_matches(residues[row], residue_panels[first // _PANEL], running, shared)
            own = result[offsets[row - start] + first :]
            for other in range(min(_PANEL, min(row, among) - first)):
                own[other] = np.float32(matches[other]) / np.float32(shared[other])
    return result
