"""Matching paralogs within each species, by iterating inference and assignment.

After Bitbol, Dwyer, Colwell and Wingreen (2016), PNAS 113:12180.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, PottsbenchError, PottsModel, progress
from ..core.errors import require_at_least
from ..core.partners import Labels, identifiers, shared_groups, side_by_side, species_of
from ..core.statistics import one_hot
from ..engine.streams import derive_seed, permutation, resolve_seed
from ..engine.threads import in_parallel
from .contract import Method
from .predict import fit
from .registry import Plugin

MAX_PARALOGS = 500
_LEAST_TRUSTED = 25

Rows = NDArray[np.int64]


class _Species(NamedTuple):
    first: Rows
    second: Rows


@dataclass(frozen=True, eq=False)
class Pairing:
    """rows: (n, 2), a row of each alignment, for as many as each species can pair.

    energy: of the couplings between the two, in the zero-sum gauge; NaN for pairs that were given.
    confidence: how much higher the species' best matching without this pair is in energy; infinite if it has none.
    choices: the larger number of paralogs among which each was matched; 1 if it was given, or had no rival.
    """

    first: Alignment
    second: Alignment
    rows: Rows
    species: list[str]
    energy: NDArray[np.float64]
    confidence: NDArray[np.float64]
    choices: NDArray[np.int64]

    @property
    def alignment(self) -> Alignment:
        return side_by_side(self.first, self.second, self.rows)

    def accuracy(self, true_rows: Iterable[tuple[int, int]]) -> dict[str, Any]:
        """The share of pairs that are true, and its chance level, among those that had a choice."""
        true, is_open = set(true_rows), self.choices > 1
        if not is_open.any():
            return {"scored": 0, "correct": None, "chance": None}
        correct = [(a, b) in true for a, b in self.rows[is_open].tolist()]
        return {
            "scored": len(correct),
            "correct": float(np.mean(correct)),
            "chance": float(np.mean(1 / self.choices[is_open])),
        }


def rows_named(first: Alignment, second: Alignment, names: Iterable[tuple[str, str]]) -> list[tuple[int, int]]:
    """The rows of pairs of names. A name's first word is enough, if no other row has it."""
    lookups = []
    for alignment in (first, second):
        rows = defaultdict[str | None, set[int]](set)
        for row, (name, short) in enumerate(zip(alignment.names, identifiers(alignment), strict=True)):
            for key in (name, short, *name.split()[:1]):
                rows[key].add(row)
        lookups.append(rows)

    def find(side: int, name: str) -> int:
        found = lookups[side].get(name) or lookups[side].get(name.lstrip("'>"), ())
        if len(found) != 1:
            raise PottsbenchError(f"{len(found)} rows of the {('first', 'second')[side]} alignment are named {name!r}")
        return next(iter(found))

    return [(find(0, a), find(1, b)) for a, b in names]


def pair_paralogs(
    first: Alignment,
    second: Alignment,
    species: tuple[Labels, Labels] | str | None = None,
    *,
    known: Sequence[tuple[int, int]] = (),
    method: str | Method | Plugin = "gaussian",
    rounds: int | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> Pairing:
    """Match rows one to one within each species. Neither names nor the order of rows play any other part.

    species: each row's, for both alignments; or a rule for `species_of`.
    known: pairs of rows that are partners. Without any, the first model is inferred from a random matching.
    method: any that yields a model. Each round trains it on the known pairs and more of the surest others.
    rounds: by default, enough for the training set to grow by a tenth in each.
    """
    seed, plugin = resolve_seed(seed), Plugin.find("method", method)
    labels = species if isinstance(species, tuple) else (species_of(first, species), species_of(second, species))
    if (len(labels[0]), len(labels[1])) != (len(first), len(second)):
        raise PottsbenchError("each row needs one species")
    given = np.array(sorted(set(known)), np.int64).reshape(-1, 2)
    groups = _open_species(labels, given, seed)

    found = np.array([pair for each in groups for pair in zip(*each, strict=False)], np.int64).reshape(-1, 2)
    choices = np.array([max(map(len, each)) for each in groups for _ in range(min(map(len, each)))], np.int64)
    energy, confidence = np.full(len(found), np.nan), np.where(choices > 1, 0, np.inf)
    trusted = np.flatnonzero((choices == 1) | (len(given) == 0))
    sizes = _training_sizes(len(given) + int((choices == 1).sum()), len(given) + len(found), rounds) if groups else []
    with progress.task("Pairing", len(sizes)) as advance:
        for number, size in enumerate(sizes):
            training = side_by_side(first, second, np.concatenate([given, found[trusted]]))
            kept = np.flatnonzero(~training.gaps.all(axis=0))
            model = fit(training, plugin, seed=derive_seed(seed, "round", number), **parameters).model
            energies = _interaction_energies(model, kept, first, second)
            matched = zip(
                *in_parallel(lambda each, energies=energies: _match(each, energies(each)), groups), strict=True
            )
            found, energy, confidence = map(np.concatenate, matched)
            trusted = np.argsort(-confidence, kind="stable")[: size - len(given)]
            advance(1)
    rows = np.concatenate([given, found])
    order = np.argsort(rows[:, 0])
    columns = (
        np.append(np.full(len(given), fill), own)[order]
        for fill, own in ((np.nan, energy), (np.inf, confidence), (1, choices))
    )
    return Pairing(first, second, rows[order], [labels[0][row] or "" for row in rows[order, 0].tolist()], *columns)


def _training_sizes(certain: int, total: int, rounds: int | None) -> list[int]:
    """After each round. Growth is geometric, because wrong pairs do most harm while the training set is small."""
    start = min(max(certain, _LEAST_TRUSTED), total)
    rounds = 1 + math.ceil(math.log(total / start, 1.1)) if rounds is None else rounds
    require_at_least("the number of rounds", rounds, 1)
    return [*np.geomspace(start, total, rounds)[1:].round().astype(int).tolist(), total]


def _open_species(labels: tuple[Labels, Labels], given: Rows, seed: int) -> list[_Species]:
    """Each species' rows that have no given partner, in random order, so that no tie favours the files' own."""
    ranks, taken = [], [set(side) for side in given.T.tolist()]
    for side, own in enumerate(labels):
        if len(taken[side]) < len(given) or not taken[side] <= set(range(len(own))):
            raise PottsbenchError("known pairs must be rows of the two alignments, and give each row only one partner")
        ranks.append(permutation(seed, f"order {side}", len(own)))
    groups = []
    for name, both in shared_groups(*labels).items():
        rows = [sorted(set(own) - taken[side], key=ranks[side].__getitem__) for side, own in enumerate(both)]
        if max(map(len, rows)) > MAX_PARALOGS:
            raise PottsbenchError(
                f"the species {name!r} has {max(map(len, rows))} paralogs; the limit is {MAX_PARALOGS}"
            )
        if all(rows):
            groups.append(_Species(np.array(rows[0]), np.array(rows[1])))
    return groups


def _interaction_energies(
    model: PottsModel, sites: Rows, first: Alignment, second: Alignment
) -> Callable[[_Species], NDArray[np.float32]]:
    """A function for the energies between a species' rows. `sites` places the model's among the joined columns."""
    (i, j), codes, states = sites[model.pairs].T, first.alphabet.gap + 1, len(model.alphabet)
    between = (i < first.length) & (j >= first.length)
    table = np.zeros((first.length, codes, second.length, codes), np.float32)  # missing data adds nothing
    table[i[between], :states, j[between] - first.length, :states] = model.zero_sum().couplings[between]
    table = table.reshape(first.length * codes, -1)

    def energies(species: _Species) -> NDArray[np.float32]:
        partners = second.codes[species.second] + codes * np.arange(second.length)
        return -(one_hot(first, species.first) @ table)[:, partners].sum(axis=2)

    return energies


def _match(species: _Species, energies: NDArray[np.floating]) -> tuple[Rows, NDArray[np.float64], NDArray[np.float64]]:
    """The matching of least energy, with each pair's energy and confidence."""
    from scipy.optimize import linear_sum_assignment

    size = max(energies.shape)
    costs = np.zeros((size, size))  # rows that stay single pair with the padding
    costs[: len(energies), : energies.shape[1]] = energies
    rows, partners = linear_sum_assignment(costs)
    # Undoing a pair passes partners round a cycle. Floyd and Warshall's algorithm finds the cheapest through each.
    detours = costs[:, partners] - costs[rows, partners][:, None]
    np.fill_diagonal(detours, np.inf)
    for via in range(size):
        np.minimum(detours, detours[:, via, None] + detours[via], out=detours)
    real = (rows < len(energies)) & (partners < energies.shape[1])
    pairs = np.stack([species.first[rows[real]], species.second[partners[real]]], axis=1)
    return pairs, costs[rows, partners][real], np.maximum(detours.diagonal()[real], 0)
