"""Structures, and how their residues are matched to an alignment's columns."""

import itertools
import logging
import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from .alignment import Alignment
from .alphabet import PROTEIN, Alphabet
from .contacts import CONTACT_CUTOFF, ContactMap
from .errors import PottsbenchError
from .numbering import Numbering
from .partners import side_by_side
from .statistics import site_counts, site_frequencies

_logger = logging.getLogger(__name__)

# In bits: to open a gap, and to extend it.
_GAP_COSTS = (9.0, 0.5)
_BREAK_COSTS = (4.0, 0.01)  # where the chain is broken, so that columns are expected to be unresolved
_OWN_ROW_BONUS = 4.0
_MATCH_BONUS = 0.5  # keeps weakly conserved stretches matched, where the only other choice is no residue


@dataclass(frozen=True, eq=False)
class Chain:
    """The resolved residues of one chain.

    positions: (n, 3), in Å; Cβ, or Cα where there is none, and C1' for nucleotides.
    breaks: (n,), whether residues are missing just before each one.
    atoms: each residue's heavy atoms, if the nearest of those decide its contacts.
    """

    name: str
    sequence: str
    positions: NDArray[np.float64]
    breaks: NDArray[np.bool_]
    atoms: list[NDArray[np.float64]] | None = None

    def contact_map(self, residues: NDArray[np.int64], cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        """The contacts among columns, given each column's residue or -1."""
        positions = np.where(residues[:, None] >= 0, self.positions[residues], np.nan)
        contacts = ContactMap.from_positions(positions, cutoff)
        if self.atoms is None:
            return contacts
        from scipy.spatial.distance import cdist

        atoms = [self.atoms[residue] if residue >= 0 else np.full((1, 3), np.nan) for residue in residues]
        every, starts = np.concatenate(atoms), np.cumsum([0, *map(len, atoms[:-1])])
        nearest = np.array([np.minimum.reduceat(cdist(own, every).min(axis=0), starts) for own in atoms])
        return replace(contacts, atom_distances=nearest).at_cutoff(cutoff)


@dataclass(frozen=True, eq=False)
class ContactList:
    """Stands in for a structure. `pairs` are 0-based, in an alignment's original columns."""

    pairs: NDArray[np.int64]
    name: str = "the contact list"

    def contact_map(self, alignment: Alignment, *, cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        numbering = alignment.numbering
        if self.pairs.max() >= numbering.span:
            raise PottsbenchError(
                f"{self.name}: position {self.pairs.max() + 1} is beyond the {numbering.span} columns"
            )
        return ContactMap.from_pairs(numbering.span, self.pairs).reordered(numbering.columns)

    def interface(self, first: Alignment, second: Alignment, *, cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        return self.contact_map(side_by_side(first, second, np.zeros((1, 2), int)))

    def own_contacts(self, cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        return ContactMap.from_pairs(Numbering.plain(int(self.pairs.max()) + 1).span, self.pairs)


@dataclass(frozen=True, eq=False)
class Structure:
    chains: tuple[Chain, ...]
    name: str = "the structure"

    def contact_map(self, alignment: Alignment, *, cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        """The contacts among the alignment's columns, in the chain that matches it best."""
        chain, residues = self.match(alignment)
        _logger.info(
            "%s: chain %r covers %d of %d columns.",
            self.name,
            chain.name,
            (residues >= 0).sum(),
            alignment.length,
        )
        return chain.contact_map(residues, cutoff)

    def own_contacts(self, cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        """With a column for each residue of the first chain."""
        return self.chains[0].contact_map(np.arange(len(self.chains[0].sequence)), cutoff)

    def interface(self, first: Alignment, second: Alignment, *, cutoff: float = CONTACT_CUTOFF) -> ContactMap:
        """Over the columns of two families in turn: the contacts between them, in any copies of their chains."""
        maps = []
        for (one, own), (other, its) in itertools.product(self._copies(first), self._copies(second)):
            if one is not other:
                both = Chain(
                    "", one.sequence + other.sequence, np.vstack([one.positions, other.positions]),
                    np.append(one.breaks, other.breaks), one.atoms and other.atoms and one.atoms + other.atoms,
                )  # fmt: skip
                maps.append(both.contact_map(np.append(own, np.where(its < 0, -1, its + len(one.sequence))), cutoff))
        if not maps:
            raise PottsbenchError(f"{self.name}: the two proteins must be separate chains")
        return ContactMap(
            *(np.any([getattr(each, part) for each in maps], axis=0) for part in ("touching", "resolved"))
        )

    def _copies(self, alignment: Alignment) -> list[tuple[Chain, NDArray[np.int64]]]:
        """The chain that matches best, and all that have nearly its letters at the same columns."""
        best, found = self.match(alignment), []

        def letters(chain: Chain, residues: NDArray[np.int64]) -> NDArray[np.str_]:
            return np.array([*chain.sequence, "-"])[residues]

        for chain in self.chains:
            with suppress(PottsbenchError):
                found.append(replace(self, chains=(chain,)).match(alignment))
        return [each for each in found if (letters(*each) == letters(*best)).mean() > 0.7]

    def match(self, alignment: Alignment) -> tuple[Chain, NDArray[np.int64]]:
        """The best chain, and each column's residue in it or -1. No row needs to be the chain's sequence."""
        # Dropped columns stay in the profile, as blanks, so that their residues cost no gap.
        numbering, gap = alignment.numbering, alignment.alphabet.gap
        profile = numbering.spread_rows(_log_odds(alignment.with_gaps_as("missing")).T, 0).T
        codes = {chain: _encode(chain, alignment.alphabet) for chain in self.chains}
        results = [(*_align(profile, codes[chain], chain.breaks), chain) for chain in self.chains]
        bits, residues, chain = max(results, key=lambda result: result[0])
        by_chance = math.log2(len(profile) * len(chain.sequence))
        if bits < min(by_chance + 2, profile.max(axis=1).sum() / 3):
            raise PottsbenchError(f"{self.name}: no chain resembles the alignment; is it another molecule?")

        # If a row is nearly the chain itself, it knows best where each residue goes.
        placed = np.where(residues >= 0, codes[chain][residues], gap)[numbering.columns]
        matches = ((alignment.codes == placed) & (placed < gap)).sum(axis=1)
        if matches.max() >= 0.9 * (placed < gap).sum():
            row = alignment.codes[matches.argmax()]
            profile[numbering.columns[row < gap], row[row < gap]] += _OWN_ROW_BONUS
            _, residues = _align(profile, codes[chain], chain.breaks)
        return chain, residues[numbering.columns]


def _encode(chain: Chain, alphabet: Alphabet) -> NDArray[np.uint8]:
    return np.minimum(np.frombuffer(chain.sequence.encode().translate(alphabet.codes), np.uint8), alphabet.gap)


def _align(
    profile: NDArray[np.float64], codes: NDArray[np.uint8], breaks: NDArray[np.bool_]
) -> tuple[float, NDArray[np.int64]]:
    """The score in bits, and each column's residue or -1."""
    from ..engine.align import align

    scores = np.ascontiguousarray(profile[:, codes])
    column_gaps = np.where(np.append(breaks, False)[:, None], _BREAK_COSTS, _GAP_COSTS)
    bits, residues = align(scores + _MATCH_BONUS, column_gaps, np.tile(_GAP_COSTS, (len(profile) + 1, 1)))
    bits -= _MATCH_BONUS * (residues >= 0).sum()
    # As many residues as columns is strong evidence that the alignment was built on this very chain.
    if len(codes) == len(profile) and scores.trace() >= 0.85 * bits:
        return max(bits, scores.trace()), np.arange(len(codes))
    return bits, residues


def _log_odds(alignment: Alignment) -> NDArray[np.float64]:
    """(L, q + 1), in bits: each letter at each column against the background. Unknown letters score 0."""
    frequencies = site_frequencies(alignment, alignment.weights)
    counts = site_counts(alignment, alignment.weights)
    background = (counts.sum(axis=0) + 50) / (counts.sum(axis=0) + 50).sum()
    observed = counts.sum(axis=1, keepdims=True)
    trust = 0.8 * np.maximum(observed - 1, 0) / (observed + 10)
    odds = trust * frequencies / background + (1 - trust) * frequencies @ _substitution_odds(alignment.alphabet)
    return np.pad(np.log2(odds) * (observed > 0), ((0, 0), (0, 1)))


def _substitution_odds(alphabet: Alphabet) -> NDArray[np.float64]:
    if set(alphabet.letters) != set(PROTEIN.letters):
        return 0.4 + 0.6 * len(alphabet) * np.eye(len(alphabet))
    from Bio.Align import substitution_matrices

    half_bits = substitution_matrices.load("BLOSUM62").select(alphabet.letters)  # pyright: ignore
    return 2 ** (np.array(half_bits) / 2)
