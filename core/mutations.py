"""The change in energy when one sequence mutates."""

import itertools
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .alignment import Alignment
from .errors import PottsbenchError
from .lattice import LatticeProtein
from .model import PottsModel
from .truth import Model

_logger = logging.getLogger(__name__)

SUBSTITUTION = re.compile(r"([A-Z0-9!$&=@^_])(\d{1,9})([^\s:,;/+])", re.IGNORECASE)
_SEPARATOR = re.compile(r"[\s:,;/+]+")
_UNCHANGED = ("WT", "WILDTYPE", "WILD-TYPE")


class WildType(NamedTuple):
    """A sequence as it stands in an alignment: gaps are columns, and lower-case inserts are not.

    first_residue: the number that its name gives its first residue, as in `BLAT_ECOLX/24-286`.
    """

    text: str
    first_residue: int | None = None


class _Substitution(NamedTuple):
    mutant: int
    before: str
    position: int
    after: str


@dataclass(frozen=True, eq=False)
class MutationEffects:
    """A higher `delta_energy` is a less likely mutant. It is NaN if the model lacks a position or a letter.

    singles: (L, q), for every letter at every site. positions: the number by which each site is named, or 0.
    listed: the mutants asked for, with their substitutions as rows (mutant, site, letter); None for all singles.
    """

    model: Model
    wild_type: NDArray[np.uint8]
    positions: NDArray[np.int64]
    singles: NDArray[np.float64]
    listed: tuple[list[str], NDArray[np.int64]] | None = None

    @cached_property
    def _substitutions(self) -> NDArray[np.int64]:
        if self.listed:
            return self.listed[1]
        residues, own = np.arange(self.model.alphabet.gap), self.wild_type[:, None]
        sites, letters = np.nonzero((residues != own) & (own < len(residues)))
        return np.stack([np.arange(len(sites)), sites, letters], axis=1)

    @cached_property
    def mutants(self) -> list[str]:
        if self.listed:
            return self.listed[0]
        letters, (_, sites, after) = self.model.alphabet.letters, self._substitutions.T
        names = zip(self.wild_type[sites].tolist(), self.positions[sites].tolist(), after.tolist(), strict=True)
        return [f"{letters[old]}{position}{letters[new]}" for old, position, new in names]

    @cached_property
    def _additive(self) -> NDArray[np.float64]:
        mutants, sites, letters = self._substitutions.T
        terms = np.where((sites < 0) | (letters < 0), np.nan, self.singles[sites, letters])
        return np.bincount(mutants, terms, len(self.listed[0]) if self.listed else 0).astype(np.float64)

    @property
    def delta_energy(self) -> NDArray[np.float64]:
        return self._additive + self.epistasis

    @cached_property
    def is_multiple(self) -> NDArray[np.bool_]:
        """Which mutants have several substitutions, all of which the model covers."""
        return (np.bincount(self._substitutions[:, 0], minlength=len(self._additive)) > 1) & ~np.isnan(self._additive)

    @cached_property
    def epistasis(self) -> NDArray[np.float64]:
        """What each mutant's change in energy has beyond the sum of its single substitutions'."""
        additive, mutants, is_multiple = self._additive, self._substitutions[:, 0], self.is_multiple
        extra = np.where(np.isnan(additive), np.nan, 0.0)
        if is_multiple.any():
            own = self._substitutions[is_multiple[mutants]]
            if isinstance(self.model, PottsModel):
                extra += _pair_terms(self.model, self.wild_type, own, len(extra))
            else:
                extra[is_multiple] = _by_energies(self.model, self.wild_type, own) - additive[is_multiple]
        return extra

    def under(self, other: Model) -> "MutationEffects":
        """The same mutants in another model of the same columns, such as the truth."""
        if other.numbering != self.model.numbering or other.alphabet.residues != self.model.alphabet.residues:
            raise PottsbenchError("the two models must have the same columns and letters")
        listed = self.listed
        if listed:
            known = np.where(listed[1][:, 2] < len(other.alphabet), listed[1][:, 2], -1)
            listed = listed[0], np.column_stack([listed[1][:, :2], known])
        return MutationEffects(other, self.wild_type, self.positions, single_mutants(other, self.wild_type), listed)


def single_mutants(model: Model, codes: NDArray[np.uint8]) -> NDArray[np.float64]:
    """(L, q): the change in energy when one site of the sequence takes each letter."""
    (length,), states = codes.shape, len(model.alphabet)
    if isinstance(model, LatticeProtein):
        every = np.column_stack([np.arange(length * states), *np.divmod(np.arange(length * states), states)])
        return _by_energies(model, codes, every).reshape(length, states)
    from ..engine.energies import local_fields

    fields, couplings = model.arrays_for(codes[None])
    logits = local_fields(codes, fields, model.pairs, couplings)
    return (logits[np.arange(length), codes][:, None] - logits)[:, :states]


def mutation_effects(
    model: Model, wild_type: WildType | str, mutants: Sequence[str] | None = None, *, first_residue: int | None = None
) -> MutationEffects:
    """For all single substitutions, or for `mutants` such as `A24C` and `A24C:D30E`.

    Positions are the model's original columns. With `first_residue`, they count the wild type's own residues from
    that number instead, inserts included. A list that fits only the numbering in the wild type's name takes that.
    """
    wild_type = WildType(wild_type) if isinstance(wild_type, str) else wild_type
    codes = Alignment.from_rows([_columns(wild_type.text)[0]], ["wild type"], model.alphabet)
    sequence = codes.under(model.alphabet, model.numbering).codes[0]
    columns = model.numbering.columns if codes.length == model.numbering.span else np.arange(model.length)
    parsed = _parse(mutants or ())

    def numbered(start: int | None) -> tuple[NDArray[np.int64], dict[int, str]]:
        """Each site's position, and the wild type's letter at each position."""
        aligned, residue_numbers = _columns(wild_type.text)
        if start is None:
            numbers = np.arange(1, len(aligned) + 1) if len(aligned) != model.length else model.numbering.columns + 1
            return numbers[columns], dict(zip(numbers.tolist(), aligned.upper(), strict=True))
        return residue_numbers[columns] + start - 1, dict(enumerate(re.sub(r"[-.]", "", wild_type.text).upper(), start))

    def misfit(start: int | None) -> _Substitution | None:
        letters = numbered(start)[1]
        return next((each for each in parsed if letters.get(each.position) != each.before), None)

    if first_residue is None and misfit(None) and wild_type.first_residue and not misfit(wild_type.first_residue):
        first_residue = wild_type.first_residue
        _logger.info("Positions count the wild type's residues from %d, as its name does.", first_residue)
    positions, letters = numbered(first_residue)
    if wrong := misfit(first_residue):
        starts = range(wrong.position - len(wild_type.text), wrong.position + 1)
        fitting = [start for start in starts if not misfit(start)]
        raise PottsbenchError(
            f"mutant {(mutants or ())[wrong.mutant]}: the wild type has {letters.get(wrong.position, 'nothing')} at "
            f"position {wrong.position}"
            + (f"; all would fit with --first-residue {fitting[0]}" if len(fitting) == 1 else "")
        )
    listed = None
    if mutants is not None:
        site_of = {
            position: site for site, position in enumerate(positions.tolist()) if sequence[site] < model.alphabet.gap
        }
        code_of = {letter: code for code, letter in enumerate(model.alphabet.letters)}
        rows = [(each.mutant, site_of.get(each.position, -1), code_of.get(each.after, -1)) for each in parsed]
        listed = list(mutants), np.array(rows, np.int64).reshape(-1, 3)
    effects = MutationEffects(model, sequence, positions, single_mutants(model, sequence), listed)
    if listed and (unknown := np.isnan(effects.delta_energy).sum()):
        _logger.info("%d of %d mutants are outside the model's columns or letters.", unknown, len(listed[0]))
    return effects


def _columns(text: str) -> tuple[str, NDArray[np.int64]]:
    """The text without its inserts, and how many residues the whole has up to each of those columns."""
    has_inserts = text not in (text.upper(), text.lower())
    kept = [not (has_inserts and (letter.islower() or letter == ".")) for letter in text]
    return "".join(itertools.compress(text, kept)), np.cumsum([letter not in "-." for letter in text])[kept]


def is_mutant(text: str) -> bool:
    return text.upper() in _UNCHANGED or all(map(SUBSTITUTION.fullmatch, _SEPARATOR.split(text.strip())))


def _parse(mutants: Sequence[str]) -> list[_Substitution]:
    parsed = []
    for number, name in enumerate(mutants):
        if not is_mutant(name):
            raise PottsbenchError(f"{name[:40]!r} is not a mutant such as A24C or A24C:D30E")
        own = [
            _Substitution(number, old, int(position), new) for old, position, new in SUBSTITUTION.findall(name.upper())
        ]
        if len({each.position for each in own}) < len(own):
            raise PottsbenchError(f"mutant {name} changes one position twice")
        parsed += own
    return parsed


def _by_energies(model: Model, codes: NDArray[np.uint8], substitutions: NDArray[np.int64]) -> NDArray[np.float64]:
    """The change for each mutant that has rows (mutant, site, letter), from whole sequences."""
    mutants, sites, letters = substitutions.T
    place = np.unique(mutants, return_inverse=True)[1]
    rows = np.tile(codes, (place[-1] + 2, 1))
    rows[place, sites] = letters
    energies = model.energies(rows)
    return energies[:-1] - energies[-1]


def _pair_terms(
    model: PottsModel, codes: NDArray[np.uint8], substitutions: NDArray[np.int64], count: int
) -> NDArray[np.float64]:
    """In a Potts model, epistasis is a sum over the coupled pairs among a mutant's substitutions."""
    mutants, sites, letters = substitutions[np.lexsort((substitutions[:, 1], substitutions[:, 0]))].T
    pair_at, total = model.pair_matrix(np.arange(1, len(model.pairs) + 1, dtype=np.int32)) - 1, np.zeros(count)
    for apart in range(1, np.bincount(mutants).max()):
        first = np.flatnonzero((mutants[:-apart] == mutants[apart:]) & (pair_at[sites[:-apart], sites[apart:]] >= 0))
        (i, j), (a, b) = (values[[first, first + apart]] for values in (sites, letters))
        terms = model.couplings[pair_at[i, j], [a, codes[i], a, codes[i]], [b, codes[j], codes[j], b]]
        total += np.bincount(mutants[first], np.array([-1.0, -1, 1, 1]) @ terms, count)
    return total
