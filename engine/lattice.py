"""Exact Gibbs sampling of lattice proteins, whose distribution is ∝ P_nat**β.

Each row keeps the Boltzmann weight of every fold. Seen from one site, folds fall into a few hundred classes by
that site's contacts, and a new letter multiplies the weights of a whole class by one factor. So one pass over
the folds, summing them by class, gives P_nat for all 20 letters.

On trees each row has its own order of sites, and is updated alone in float64. Sweeps share their order, so
eight chains go through the folds together, in the lanes of a float32 vector, with fresh weights each sweep.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .draws import exp64, log1p, mix, site_of, threshold_of
from .jit import aligned_zeros, inline, kernel
from .landscape import STATES, Doubles, Landscape, weigh_folds
from .sampler import Keys, Sampler, Sequences, SiteChoice
from .streams import STRIDE
from .threads import slices
from .vector import ABSENT, LANES, exp, filled, load, maximum, store

Floats = NDArray[np.float32]

_TALLIES = 4  # sums by class run in this many copies, so that successive additions do not wait for each other


_WIDTH = len(LANES)


class _Lanes(NamedTuple):
    """Scratch space for eight chains that are swept together. The last axis is always the chain."""

    weights: Floats  # (folds,), scaled at each sweep so that the largest is 1
    sums: Floats  # (classes,)
    pending: Floats  # (classes,)
    energies: Floats  # (L · L,): of each pair of sites, were it in contact
    offered: Floats  # (L + 1, 20): the Boltzmann factor of each site's letter with any letter
    present: Floats  # (L + 1,): its factor with the letter of the site being updated
    odds: Floats  # (20,)

    @classmethod
    def empty(cls, landscape: Landscape) -> "_Lanes":
        (length, folds), kinds = landscape.classes.shape, landscape.partners.shape[1]
        sizes = folds, kinds, kinds, length**2, (length + 1) * STATES, length + 1, STATES
        return cls(*(aligned_zeros(size, _WIDTH) for size in sizes))


class LatticeSampler(Sampler):
    def __init__(self, landscape: Landscape) -> None:
        super().__init__(len(landscape.classes), STATES, update_nanoseconds=3000 + len(landscape.contacts))
        self._landscape = landscape

    def _advance(self, block: Sequences, counts: NDArray[np.int64], keys: Keys, sites: SiteChoice) -> int:
        return update(self._landscape, block, counts, keys, sites, np.empty(len(self._landscape.contacts)))

    def _sweep(self, block: Sequences, sweeps: int, keys: Keys) -> int:
        lanes = _Lanes.empty(self._landscape)
        return sum(
            _sweep(self._landscape, block[rows], sweeps, keys[rows], lanes) for rows in slices(len(block), _WIDTH)
        )


@inline
def _sum_by_class(weights: Doubles, pending: Any, pending_classes: Any, classes: Any, sums: Doubles) -> None:
    """Also applies the factors that the previous update left `pending`. The native fold is in no sum."""
    weights[0] *= pending[pending_classes[0]]
    whole = 1 + (len(weights) - 1) // _TALLIES * _TALLIES
    for first in range(np.uint64(1), np.uint64(whole), np.uint64(_TALLIES)):
        for tally in range(_TALLIES):
            fold = first + np.uint64(tally)
            weight = weights[fold] * pending[pending_classes[fold]]
            weights[fold] = weight
            sums[np.uint64(classes[fold] * _TALLIES + tally)] += weight
    for fold in range(whole, len(weights)):
        weights[fold] *= pending[pending_classes[fold]]
        sums[classes[fold] * _TALLIES] += weights[fold]


@inline
def _partners(landscape: Landscape, site: Any, kind: Any) -> tuple[Any, Any, Any, Any]:
    own = landscape.partners
    return own[site, kind, 0], own[site, kind, 1], own[site, kind, 2], own[site, kind, 3]


@inline
def _partner_letters(landscape: Landscape, letters: Any, site: Any, kind: Any) -> tuple[Any, Any, Any, Any]:
    a, b, c, d = _partners(landscape, site, kind)
    return letters[a], letters[b], letters[c], letters[d]


@inline
def _factor(boltzmann: Doubles, partners: tuple[Any, Any, Any, Any], letter: Any) -> Any:
    a, b, c, d = partners
    return (boltzmann[a, letter] * boltzmann[b, letter]) * (boltzmann[c, letter] * boltzmann[d, letter])


@inline
def _draw(beta: float, odds: Doubles, threshold: float) -> int:
    """Choose a letter with probability ∝ (1 + odds)**−β. Overwrites `odds`."""
    least, cumulative = np.inf, 0.0
    for letter in range(STATES):
        odds[letter] = log1p(odds[letter])
        least = min(least, odds[letter])
    for letter in range(STATES):
        cumulative += exp64(beta * (least - odds[letter]))
        odds[letter] = cumulative
    chosen = 0
    while chosen < STATES - 1 and odds[chosen] < threshold * cumulative:
        chosen += 1
    return chosen


@kernel
def update(
    landscape: Landscape,
    rows: Sequences,
    counts: NDArray[np.int64],
    keys: Keys,
    sites: SiteChoice,
    weights: Doubles,
) -> int:
    """Leaves in `weights` those of the last row's folds, as the updates have carried them along."""
    length, kinds, boltzmann = rows.shape[1], landscape.partners.shape[1], landscape.boltzmann
    letters, table, odds = np.empty(length + 1, np.uint8), np.empty(length**2), np.empty(STATES)
    sums, pending = np.zeros(kinds * _TALLIES), np.empty(kinds)
    changes, letters[length] = 0, STATES
    for row in range(len(rows)):
        if counts[row] == 0:
            continue
        for column in range(length):
            letters[column] = rows[row, column]
        weigh_folds(landscape, letters, table, weights)
        for kind in range(kinds):
            pending[kind] = 1
        previous = np.uint32(0)
        for step in range(counts[row]):
            draw = mix(keys[row] + np.uint64(step) * STRIDE)
            site = site_of(draw, sites.cutoffs, sites.aliases)
            old = letters[site]
            _sum_by_class(weights, pending, landscape.classes[previous], landscape.classes[site], sums)
            for letter in range(STATES):
                odds[letter] = 0
            for kind in range(landscape.class_counts[site]):
                partners, total = _partner_letters(landscape, letters, site, kind), 0.0
                for tally in range(kind * _TALLIES, (kind + 1) * _TALLIES):
                    total, sums[tally] = total + sums[tally], 0
                pending[kind] = _factor(boltzmann, partners, old)
                total /= pending[kind]
                for letter in range(STATES):
                    odds[letter] += total * _factor(boltzmann, partners, letter)
            native = _partner_letters(landscape, letters, site, landscape.classes[site, 0])
            for letter in range(STATES):
                odds[letter] /= weights[0] / _factor(boltzmann, native, old) * _factor(boltzmann, native, letter)
            new = np.uint8(_draw(landscape.beta, odds, threshold_of(draw)))
            for kind in range(landscape.class_counts[site]):
                pending[kind] = (
                    _factor(boltzmann, _partner_letters(landscape, letters, site, kind), new) / pending[kind]
                )
            changes += new != old
            rows[row, site] = letters[site] = new
            previous = site
        for fold in range(len(weights)):
            weights[fold] *= pending[landscape.classes[previous, fold]]
    return changes


@inline
def _at(array: Floats, index: Any) -> Any:
    return load(array, index * _WIDTH, LANES)


@inline
def _product(table: Floats, partners: Any, step: int, offset: int) -> Any:
    """Over a class's four partner sites, of `table[site · step + offset]`."""
    first = _at(table, partners[0] * step + offset) * _at(table, partners[1] * step + offset)
    return first * (_at(table, partners[2] * step + offset) * _at(table, partners[3] * step + offset))


@inline
def _weigh_lanes(landscape: Landscape, rows: Sequences, lanes: _Lanes) -> None:
    length, contacts = rows.shape[1], landscape.contacts
    for lane in range(_WIDTH):
        row = min(lane, len(rows) - 1)
        for i in range(length):
            for j in range(length):
                lanes.energies[i * length + j, lane] = landscape.energies[rows[row, i], rows[row, j]]
            for letter in range(STATES):
                lanes.offered[i * STATES + letter, lane] = landscape.boltzmann[rows[row, i], letter]
    for letter in range(STATES):
        store(lanes.offered, (length * STATES + letter) * _WIDTH, filled(1.0, LANES))
    top = filled(ABSENT, LANES)
    for fold in range(len(contacts)):
        even = odd = filled(0.0, LANES)
        for k in range(0, 28, 2):
            even, odd = even - _at(lanes.energies, contacts[fold, k]), odd - _at(lanes.energies, contacts[fold, k + 1])
        store(lanes.weights, fold * _WIDTH, even + odd)
        top = maximum(top, even + odd)
    for fold in range(len(contacts)):
        store(lanes.weights, fold * _WIDTH, exp(_at(lanes.weights, fold) - top))
    for kind in range(len(lanes.pending)):
        store(lanes.pending, kind * _WIDTH, filled(1.0, LANES))


@inline
def _note_present_letters(rows: Sequences, site: int, lanes: _Lanes) -> None:
    for lane in range(_WIDTH):
        letter = rows[min(lane, len(rows) - 1), site]
        for other in range(len(lanes.present)):
            lanes.present[other, lane] = lanes.offered[other * STATES + letter, lane]


@inline
def _odds_in_lanes(landscape: Landscape, site: int, lanes: _Lanes) -> None:
    """The lanes' form of `_sum_by_class` and what follows it. Leaves each class's old factor `pending`."""
    classes, previous, weights = landscape.classes[site], landscape.classes[site - 1], lanes.weights
    for fold in range(np.uint64(1), np.uint64(len(classes))):
        weight = _at(weights, np.int64(fold)) * _at(lanes.pending, previous[fold])
        store(weights, np.int64(fold) * _WIDTH, weight)
        store(lanes.sums, classes[fold] * _WIDTH, _at(lanes.sums, classes[fold]) + weight)
    for letter in range(STATES):
        store(lanes.odds, letter * _WIDTH, filled(0.0, LANES))
    for kind in range(landscape.class_counts[site]):
        partners = _partners(landscape, site, kind)
        store(lanes.pending, kind * _WIDTH, _product(lanes.present, partners, 1, 0))
        total = _at(lanes.sums, kind) / _at(lanes.pending, kind)
        store(lanes.sums, kind * _WIDTH, filled(0.0, LANES))
        for letter in range(STATES):
            store(
                lanes.odds,
                letter * _WIDTH,
                _at(lanes.odds, letter) + total * _product(lanes.offered, partners, STATES, letter),
            )
    for letter in range(STATES):
        gain = _product(lanes.offered, _partners(landscape, site, classes[0]), STATES, letter) / _at(
            lanes.pending, classes[0]
        )
        store(lanes.odds, letter * _WIDTH, _at(lanes.odds, letter) / (gain * _at(weights, 0)))


@kernel
def _sweep(landscape: Landscape, rows: Sequences, sweeps: int, keys: Keys, lanes: _Lanes) -> int:
    """For at most eight rows; spare lanes repeat the last."""
    odds, changes, position = np.empty(STATES), 0, np.uint64(0)
    for _ in range(sweeps):
        _weigh_lanes(landscape, rows, lanes)
        for site in range(rows.shape[1]):
            _note_present_letters(rows, site, lanes)
            _odds_in_lanes(landscape, site, lanes)
            for row in range(len(rows)):
                for letter in range(STATES):
                    odds[letter] = lanes.odds[letter, row]
                new = _draw(landscape.beta, odds, threshold_of(mix(keys[row] + position)))
                changes += new != rows[row, site]
                rows[row, site] = new
            for lane in range(_WIDTH):
                for letter in range(STATES):
                    lanes.offered[site * STATES + letter, lane] = landscape.boltzmann[
                        rows[min(lane, len(rows) - 1), site], letter
                    ]
            # Factors are taken relative to the native fold's, whose weight then stays as it is.
            _note_present_letters(rows, site, lanes)
            native = landscape.classes[site, 0]
            native_gain = _product(lanes.present, _partners(landscape, site, native), 1, 0) / _at(lanes.pending, native)
            for kind in range(landscape.class_counts[site]):
                gain = _product(lanes.present, _partners(landscape, site, kind), 1, 0) / _at(lanes.pending, kind)
                store(lanes.pending, kind * _WIDTH, gain / native_gain)
            position += STRIDE
    return changes
