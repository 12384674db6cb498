"""Kernels that compare all rows with each other. They take alignments by column, shape (L, N)."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from .counting import Letters, site_counts
from .jit import inline, kernel, llvm_code
from .sampler import Tick
from .threads import in_parallel, slices, thread_count
from .vector import address, broadcast, call_intrinsic

_MATCHES_NOTHING = 255
_PANEL = 128  # rows compared with one row at a time; their counts fit in registers
_GROUP = 32  # columns compared at a time


@llvm_code
def _add_matches(
    _: Any, panels: Any, panel_offset: Any, queries: Any, query_offset: Any, matches: Any, keep: Any
) -> Any:
    """Count a query's matches with each row of a panel in one group of columns, and return the largest count.

    They are added to the uint16 `matches` if `keep`, and otherwise replace them.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), _PANEL) for bits in (8, 16))
        panel, query = (address(context, builder, signature, args, place) for place in (0, 2))
        panel, counts = builder.bitcast(panel, narrow.as_pointer()), narrow(None)
        for site in map(ir.IntType(32), range(_GROUP)):
            letter = broadcast(builder, builder.load(builder.gep(query, [site])), _PANEL)
            is_same = builder.icmp_unsigned("==", builder.load(builder.gep(panel, [site]), align=1), letter)
            counts = builder.sub(counts, builder.sext(is_same, narrow))
        totals = builder.bitcast(context.make_array(matches)(context, builder, args[4]).data, wide.as_pointer())
        counts = builder.add(
            builder.zext(counts, wide), builder.select(args[5], builder.load(totals, align=2), wide(None))
        )
        builder.store(counts, totals, align=2)
        return call_intrinsic(builder, f"llvm.vector.reduce.umax.v{_PANEL}i16", wide.element, [counts])

    return types.uint16(panels, panel_offset, queries, query_offset, matches, types.boolean), generate


@inline
def _count_matches(queries: Letters, row: int, panels: Letters, panel: int, spare: int, matches: Any) -> bool:
    """Gives up, and returns False, once every row of the panel has more than `spare` mismatches."""
    length = queries.shape[1]
    for site in range(0, length, _GROUP):
        best = _add_matches(panels, (panel * length + site) * _PANEL, queries, row * length + site, matches, site > 0)
        if site + _GROUP - best > spare:
            return False
    return True


def _panels(columns: Letters) -> Letters:
    """Regroup as (panels, L', _PANEL). The columns that pad L to whole groups are 0, so they always match."""
    length, rows = columns.shape
    padded = np.pad(columns, ((0, -length % _GROUP), (0, -rows % _PANEL)))
    return np.ascontiguousarray(padded.reshape(len(padded), -1, _PANEL).transpose(1, 0, 2))


def _queries(columns: Letters, padding: int) -> Letters:
    return np.ascontiguousarray(np.pad(columns, ((0, -len(columns) % _GROUP), (0, 0)), constant_values=padding).T)


def _over_row_blocks(work: Callable[[int, int], Any], rows: int, tick: Tick | None) -> Iterator[Any]:
    """Yield `work(start, stop)`, which compares those rows with all earlier ones. `tick` adds up to 1."""
    # A few blocks at a time, so that the results in waiting stay linear in the number of rows.
    starts = range(0, rows, _PANEL)
    for group in slices(len(starts), 4 * thread_count()):
        yield from in_parallel(lambda start: work(start, min(start + _PANEL, rows)), starts[group])
        if tick:
            tick((group.stop**2 - group.start**2) / len(starts) ** 2)


def neighbour_counts(columns: Letters, least_matches: int, tick: Tick | None = None) -> NDArray[np.int64]:
    """For each row, how many rows (itself too) match it at `least_matches` sites; a gap matches a gap."""
    counts = np.ones(columns.shape[1], np.int64)
    # With the most varied columns first, most panels are given up after a small part of the row.
    agreement = np.square(site_counts(columns, np.ones(len(counts)), int(columns.max()) + 1)).sum(axis=1)
    columns = columns[np.argsort(agreement)]
    work = partial(_neighbour_counts, _queries(columns, 0), _panels(columns), len(columns) - least_matches)
    for found in _over_row_blocks(work, len(counts), tick):
        counts[: len(found)] += found
    return counts


@kernel
def _neighbour_counts(queries: Letters, panels: Letters, spare: int, start: int, stop: int) -> NDArray[np.int32]:
    found, matches = np.zeros(stop, np.int32), np.zeros(_PANEL, np.uint16)
    least = np.uint16(queries.shape[1] - spare)
    for first in range(0, stop, _PANEL):
        others = found[first:]
        for row in range(start, stop):
            if _count_matches(queries, row, panels, first // _PANEL, spare, matches):
                near = np.int32(0)
                for other in range(min(_PANEL, row - first)):
                    is_near = matches[other] >= least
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
    return _over_row_blocks(
        partial(_identities, *_residue_tables(columns, gap), among or columns.shape[1]), columns.shape[1], tick
    )


def mean_identity(columns: Letters, gap: int, tick: Tick | None = None) -> float:
    """Over the pairs of rows that have one; 1 if none does."""
    rows = columns.shape[1]
    in_block = partial(_identities, *_residue_tables(columns, gap), rows)
    parts = _over_row_blocks(lambda start, stop: _sum_known(in_block(start, stop)), rows, tick)
    total, pairs = map(sum, zip(*parts, strict=True))
    return total / pairs if pairs else 1.0


def _residue_tables(columns: Letters, gap: int) -> tuple[Letters, Letters, Letters, Letters]:
    """Queries and panels in which equal residues match, and others in which any two residues do."""
    is_gap = columns == gap
    letters = _queries(np.where(is_gap, np.uint8(_MATCHES_NOTHING), columns), _MATCHES_NOTHING), _panels(columns)
    return *letters, _queries(is_gap * np.uint8(_MATCHES_NOTHING), _MATCHES_NOTHING), _panels(is_gap.view(np.uint8))


@kernel
def _identities(
    queries: Letters, panels: Letters, residues: Letters, residue_panels: Letters, among: int, start: int, stop: int
) -> NDArray[np.float32]:
    offsets = np.zeros(stop - start + 1, np.int64)
    for row in range(start, stop):
        offsets[row - start + 1] = offsets[row - start] + min(row, among)
    result, length = np.empty(offsets[-1], np.float32), queries.shape[1]
    matches, shared = np.zeros(_PANEL, np.uint16), np.zeros(_PANEL, np.uint16)
    for first in range(0, min(stop, among), _PANEL):
        for row in range(start, stop):
            _count_matches(queries, row, panels, first // _PANEL, length, matches)
            _count_matches(residues, row, residue_panels, first // _PANEL, length, shared)
            own = result[offsets[row - start] + first :]
            for other in range(min(_PANEL, min(row, among) - first)):
                own[other] = np.float32(matches[other]) / np.float32(shared[other])
    return result


@kernel
def _sum_known(values: NDArray[np.float32]) -> tuple[float, int]:
    """Of values from 0 to 1 that are not NaN, and their number. In fixed point, so the order does not matter."""
    total = count = 0
    for index in range(len(values)):
        is_known = values[index] >= 0
        total += np.int32(values[index] * np.float32(2**30) if is_known else np.float32(0))
        count += is_known
    return total / 2**30, count
