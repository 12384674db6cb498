"""The negative log pseudolikelihood and its gradient.

Both are products of the alignment's sparse one-hot matrix with a dense one: logits = X·J, and gradient =
Xᵀ·residuals. Sites are taken a panel at a time, as wide as the vector registers hold. Each column's commonest
letter is folded into the fields, which removes it from X and spares about half of the work.

The fields are taken net of the mean field that the couplings add. Otherwise a step in all of a letter's couplings
would act like L steps in its field, and an optimiser would need more than twice the iterations.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .graph import Graph
from .jit import aligned_zeros, inline, kernel, reduction
from .threads import in_parallel, shares
from .vector import ABSENT, Width, exp, filled, largest, load, row_width, store, total

Floats = NDArray[np.float32]

_PANEL: Width = (0,) * 80
_BLOCK = 1024  # rows of the dense factor that are used together; they fit the L2 cache


class _Sparse(NamedTuple):
    """A matrix of zeros and ones, in blocks of columns. Row r of block b lists its ones from `starts[b, r]`."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint16]  # within the block


class FieldPrior(NamedTuple):
    """Adds penalty·‖h − centre‖², for the true fields h = fields − offsets·(m − m̄).

    m is the mean field Σ_j Σ_b J_ij(·, b)·shares_j(b), and m̄ its mean over the letters, weighted by the offsets.
    """

    centre: Floats  # (L, q), as are the others
    offsets: Floats
    shares: Floats
    penalty: float


class _Data(NamedTuple):
    letters: NDArray[np.uint8]  # (N, L)
    weights: Floats
    commonest: NDArray[np.uint8]  # (L,)
    by_row: _Sparse  # N × L(q + 1)
    by_letter: _Sparse  # its transpose
    graph: Graph
    prior: FieldPrior


class Parameters(NamedTuple):
    """`first` and `second` are a pair's blocks (P, q, q) as seen by its first and its second site.

    They are one array in a symmetric model. Either way, the first site's letter is the row.
    """

    fields: Floats
    first: Floats
    second: Floats


class Pseudolikelihood:
    """For rows (N, L) in which the code q is missing data, and a model that couples `pairs`."""

    def __init__(
        self, letters: NDArray[np.uint8], weights: NDArray[np.float64], pairs: NDArray[np.int32], prior: FieldPrior
    ) -> None:
        states = prior.centre.shape[1]
        commonest = np.array([np.bincount(column).argmax() for column in letters.T], np.uint8)
        by_row, by_letter = (_Sparse(*_one_hot(letters, commonest, states + 1, flip)) for flip in (False, True))
        graph = Graph.of(letters.shape[1], pairs)
        self._data = _Data(letters, weights.astype(np.float32), commonest, by_row, by_letter, graph, prior)
        self._width = row_width(states)

    def __call__(self, parameters: Parameters, gradient: Parameters) -> float:
        """Return the value, and fill `gradient`, whose `first` and `second` must be two arrays."""
        (rows, length), states = self._data.letters.shape, parameters.fields.shape[1]
        sites = len(_PANEL) // len(self._width)
        panels = range(0, length, sites)

        def work(part: slice) -> list[float]:
            table = aligned_zeros(length * (states + 1) + 1, len(_PANEL))
            scratch = table, aligned_zeros(rows, len(_PANEL)), aligned_zeros(len(_PANEL)), self._width
            return [
                _panel(self._data, parameters, gradient, first, min(first + sites, length), *scratch)
                for first in panels[part]
            ]

        parts = shares(len(panels), 1, 1 + 50_000_000 // (rows * length))
        return math.fsum(value for values in in_parallel(work, parts) for value in values)


@kernel
def _one_hot(letters: NDArray[np.uint8], skipped: NDArray[np.uint8], codes: int, flip: bool) -> tuple[Any, Any]:
    """The `_Sparse` form of X, or of Xᵀ if `flip`."""
    rows, length = letters.shape
    height, width = (length * codes, rows) if flip else (rows, length * codes)
    starts = np.zeros(((width + _BLOCK - 1) // _BLOCK, height + 1), np.uint64)
    columns = np.empty(rows * length, np.uint16)
    # A counting sort: the first pass finds where each list ends, and the second fills it from there.
    for is_filling in (False, True):
        for row in range(rows - 1, -1, -1):
            for site in range(length - 1, -1, -1):
                if letters[row, site] != skipped[site]:
                    feature = site * codes + letters[row, site]
                    down, across = (feature, row) if flip else (row, feature)
                    if is_filling:
                        starts[across // _BLOCK, down] -= np.uint64(1)
                        columns[starts[across // _BLOCK, down]] = across % _BLOCK
                    else:
                        starts[across // _BLOCK, down] += np.uint64(1)
        if not is_filling:
            end = np.uint64(0)
            for block in range(len(starts)):
                for down in range(height + 1):
                    end += starts[block, down]
                    starts[block, down] = end
    return starts, columns


@inline
def _multiply(sparse: _Sparse, dense: Floats, base: Any, product: Floats) -> None:
    """product = base + sparse · dense, for dense rows as wide as a panel."""
    step = len(_PANEL)
    for block in range(len(sparse.starts)):
        for row in range(sparse.starts.shape[1] - 1):
            partial = load(product, row * step, _PANEL) if block else base
            for one in range(sparse.starts[block, row], sparse.starts[block, row + 1]):
                partial = partial + load(dense, (block * _BLOCK + sparse.columns[one]) * step, _PANEL)
            store(product, row * step, partial)


@inline
def _fill_table(data: _Data, parameters: Parameters, first: int, last: int, table: Floats, step: int) -> None:
    """Row (j, b) is what letter b at site j adds to the logits. The last row has the fields."""
    states, graph = parameters.fields.shape[1], data.graph
    for row in range(len(table)):
        store(table, row * len(_PANEL), filled(0.0, _PANEL))
    for site in range(first, last):
        lane = np.uint64((site - first) * step)
        for a in range(step):
            table[-1, lane + np.uint64(a)] = parameters.fields[site, a] if a < states else ABSENT
        for edge in range(graph.starts[site], graph.starts[site + 1]):
            pair, other = graph.pairs[edge], graph.neighbours[edge]
            for b in range(states):
                row = np.uint64(other * (states + 1) + b)
                if site < other:
                    for a in range(states):
                        table[row, lane + np.uint64(a)] = parameters.first[pair, a, b]
                else:
                    for a in range(states):
                        table[row, lane + np.uint64(a)] = parameters.second[pair, b, a]


@inline
def _offset(offsets: Floats, site: int, values: Floats, start: int) -> None:
    """Replace a site's m by offsets·(m − m̄). This map is its own adjoint."""
    level = weight = 0.0
    for a in range(offsets.shape[1]):
        level, weight = level + offsets[site, a] * values[start + a], weight + offsets[site, a]
    for a in range(offsets.shape[1]):
        values[start + a] = offsets[site, a] * (values[start + a] - level / weight)


@inline
def _apply_prior(data: _Data, first: int, last: int, table: Floats, pulls: Floats, step: int) -> float:
    """Put the true fields in the table, and the prior's gradient in `pulls`. Returns the prior's value."""
    prior, states, mean_field, value = data.prior, data.prior.centre.shape[1], filled(0.0, _PANEL), 0.0
    for other in range(len(data.commonest)):
        for b in range(states):
            mean_field = (
                mean_field + load(table, (other * (states + 1) + b) * len(_PANEL), _PANEL) * prior.shares[other, b]
            )
    store(pulls, 0, mean_field)
    for site in range(first, last):
        _offset(prior.offsets, site, pulls, (site - first) * step)
        for a in range(states):
            lane = (site - first) * step + a
            table[-1, lane] -= pulls[lane]
            distance = table[-1, lane] - prior.centre[site, a]
            pulls[lane] = 2 * prior.penalty * distance
            value += prior.penalty * distance * distance
    return value


@inline
def _fold_commonest(data: _Data, table: Floats) -> None:
    states, base = data.prior.centre.shape[1], (len(table) - 1) * len(_PANEL)
    for other in range(len(data.commonest)):
        common = load(table, (other * (states + 1) + data.commonest[other]) * len(_PANEL), _PANEL)
        store(table, base, load(table, base, _PANEL) + common)
        for row in range(other * (states + 1), (other + 1) * (states + 1)):
            store(table, row * len(_PANEL), load(table, row * len(_PANEL), _PANEL) - common)


@inline
def _to_residuals(data: _Data, states: int, first: int, last: int, logits: Floats, width: Width) -> float:
    """Turn logits into weight × (probability − observed), and return the panel's part of the value."""
    value = 0.0
    for row in range(len(data.letters)):
        weight, sums, shortfall = data.weights[row], 1.0, 0.0
        for site in range(first, last):
            letter, lane = data.letters[row, site], (site - first) * len(width)
            start = row * len(_PANEL) + lane
            if letter == states:
                store(logits, start, filled(0.0, width))
                continue
            own = load(logits, start, width)
            top = largest(own)
            odds = exp(own - top)
            odds_sum = total(odds)
            sums *= odds_sum
            shortfall += top - logits[row, lane + letter]
            store(logits, start, odds * (weight / odds_sum))
            logits[row, lane + letter] -= weight
        value += weight * (math.log(sums) + shortfall)
    return value


@inline
def _read_table(
    data: _Data, gradient: Parameters, first: int, last: int, table: Floats, pulls: Floats, step: int
) -> None:
    """The adjoint of filling the table, applying the prior and folding."""
    states, graph, prior = gradient.fields.shape[1], data.graph, data.prior
    for site in range(first, last):
        for a in range(states):
            place = (site - first) * step + a
            gradient.fields[site, a] = table[-1, place] + pulls[place]
            pulls[place] = gradient.fields[site, a]
        _offset(prior.offsets, site, pulls, (site - first) * step)
    for other in range(len(data.commonest)):
        rest = load(table, (len(table) - 1) * len(_PANEL), _PANEL)
        for row in range(other * (states + 1), (other + 1) * (states + 1)):
            rest = rest - load(table, row * len(_PANEL), _PANEL)
        store(table, (other * (states + 1) + data.commonest[other]) * len(_PANEL), rest)
        for b in range(states):
            start = (other * (states + 1) + b) * len(_PANEL)
            store(table, start, load(table, start, _PANEL) - load(pulls, 0, _PANEL) * prior.shares[other, b])
    for site in range(first, last):
        lane = np.uint64((site - first) * step)
        for edge in range(graph.starts[site], graph.starts[site + 1]):
            pair, other = graph.pairs[edge], graph.neighbours[edge]
            for b in range(states):
                row = np.uint64(other * (states + 1) + b)
                if site < other:
                    for a in range(states):
                        gradient.first[pair, a, b] = table[row, lane + np.uint64(a)]
                else:
                    for a in range(states):
                        gradient.second[pair, b, a] = table[row, lane + np.uint64(a)]


@kernel
def _panel(
    data: _Data,
    parameters: Parameters,
    gradient: Parameters,
    first: int,
    last: int,
    table: Floats,
    residuals: Floats,
    pulls: Floats,
    width: Width,
) -> float:
    step, rows = len(_PANEL), len(data.letters)
    _fill_table(data, parameters, first, last, table, len(width))
    value = _apply_prior(data, first, last, table, pulls, len(width))
    _fold_commonest(data, table)
    _multiply(data.by_row, table, load(table, (len(table) - 1) * step, _PANEL), residuals)
    value += _to_residuals(data, parameters.fields.shape[1], first, last, residuals, width)
    _multiply(data.by_letter, residuals, filled(0.0, _PANEL), table)
    overall = filled(0.0, _PANEL)
    for start in range(0, rows, 64):  # in two stages, which keeps the rounding error small
        partial = filled(0.0, _PANEL)
        for row in range(start, min(start + 64, rows)):
            partial = partial + load(residuals, row * step, _PANEL)
        overall = overall + partial
    store(table, (len(table) - 1) * step, overall)
    _read_table(data, gradient, first, last, table, pulls, len(width))
    return value


@reduction
def merge_and_penalise(gradient: Floats, second: Floats, couplings: Floats, penalty: float) -> float:
    """Add the second sites' gradient and the L2 penalty's, on flat arrays. Returns ‖couplings‖²."""
    squares = 0.0
    for k in range(len(gradient)):
        gradient[k] += second[k] + np.float32(2) * penalty * couplings[k]
        squares += couplings[k] * couplings[k]
    return float(squares)
