"""A lattice protein's competing folds, arranged for the kernels, and their Boltzmann weights."""

from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import inline, kernel
from .sampler import Sequences
from .streams import permutation
from .threads import for_each, shares

Doubles = NDArray[np.float64]

STATES = 20
_PARTNERS = 4  # the most contacts that one site can have


class Landscape(NamedTuple):
    """The native fold comes first. The site L, with the letter 20, stands for no contact."""

    energies: NDArray[np.float32]  # (20, 20)
    boltzmann: Doubles  # (21, 20): exp(−contact energy), and a row of ones
    contacts: NDArray[np.uint16]  # (folds, 28): L·i + j
    classes: NDArray[np.uint16]  # (L, folds)
    partners: NDArray[np.uint8]  # (L, classes, 4)
    class_counts: NDArray[np.int64]  # (L,)
    beta: float

    @classmethod
    def of(cls, folds: NDArray[np.integer], native: int, beta: float, energies: Doubles, length: int) -> "Landscape":
        # Shuffled, because folds that are neighbours in a list are often of one class.
        order = permutation(0, "folds", len(folds))
        folds = folds[np.append(native, order[order != native])].astype(np.int64)
        touched = np.zeros((length, len(folds)), np.int64)
        for first, second in folds.transpose(1, 2, 0):
            touched[first, np.arange(len(folds))] |= 1 << second
            touched[second, np.arange(len(folds))] |= 1 << first
        patterns, classes = zip(*(np.unique(own, return_inverse=True) for own in touched), strict=True)
        partners = np.full((length, max(map(len, patterns)), _PARTNERS), length, np.uint8)
        for site, own in enumerate(patterns):
            sites = np.where(own[:, None] >> np.arange(length) & 1, np.arange(length), length)
            partners[site, : len(own)] = np.sort(sites)[:, :_PARTNERS]
        # Decimal's exp is correctly rounded, and so the same on every processor.
        boltzmann = [[float(Decimal(-energy).exp()) for energy in row] for row in energies.tolist()]
        return cls(
            energies.astype(np.float32),
            np.array([*boltzmann, [1.0] * STATES]),
            (folds @ np.array([length, 1])).astype(np.uint16),
            np.array(classes, np.uint16),
            partners,
            np.array(list(map(len, patterns))),
            float(beta),
        )


def misfolding_odds(landscape: Landscape, rows: Sequences) -> Doubles:
    """For each row, 1 / P_nat − 1."""
    odds = np.empty(len(rows))
    for_each(
        lambda part: _odds(landscape, rows[part], odds[part]),
        shares(len(rows), 4, 1 + 5_000_000 // len(landscape.contacts)),
    )
    return odds


@kernel
def _odds(landscape: Landscape, rows: Sequences, odds: Doubles) -> None:
    weights, table = np.empty(len(landscape.contacts)), np.empty(rows.shape[1] ** 2)
    for row in range(len(rows)):
        weigh_folds(landscape, rows[row], table, weights)
        others = 0.0
        for fold in range(1, len(weights)):
            others += weights[fold]
        odds[row] = others / weights[0]


@inline
def weigh_folds(landscape: Landscape, letters: Any, table: Doubles, weights: Doubles) -> None:
    length, contacts = len(landscape.classes), landscape.contacts
    for i in range(length):
        for j in range(length):
            table[i * length + j] = landscape.boltzmann[letters[i], letters[j]]
    for fold in range(len(weights)):
        weight = 1.0
        for k in range(0, 28, 4):
            pair = table[contacts[fold, k]] * table[contacts[fold, k + 1]]
            weight *= pair * (table[contacts[fold, k + 2]] * table[contacts[fold, k + 3]])
        weights[fold] = weight
