"""Lattice proteins: a truth with real contacts and real fitness that is no pairwise model."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..engine.sampler import Sampler
from .alphabet import PROTEIN, Alphabet
from .contact_energies import miyazawa_jernigan
from .errors import PottsbenchError, require_at_least
from .folds import CONTACTS, LENGTH
from .numbering import Numbering

if TYPE_CHECKING:
    from ..engine.landscape import Landscape


@dataclass(frozen=True, eq=False, repr=False)
class LatticeProtein:
    """P(x) ∝ P_nat(x)**beta, where P_nat is the native fold's Boltzmann share among `folds`.

    folds: (F, 28, 2), each fold's contacts. native: an index into them.
    After Jacquin, Gilson, Shakhnovich, Cocco and Monasson (2016), PLoS Comput Biol 12:e1004889.
    """

    folds: NDArray[np.uint8]
    native: int
    beta: float = 1000.0
    contact_energies: NDArray[np.float64] = field(default_factory=miyazawa_jernigan)

    alphabet: ClassVar[Alphabet] = PROTEIN
    length: ClassVar[int] = LENGTH
    numbering: ClassVar[Numbering] = Numbering.plain(LENGTH)

    def __post_init__(self) -> None:
        require_at_least("beta", self.beta, 0)
        if self.folds.shape[1:] != (CONTACTS, 2) or len(self.folds) < 2 or self.folds.max() >= LENGTH:
            raise PottsbenchError(f"a lattice protein needs at least two folds, each of {CONTACTS} contacts")
        if not 0 <= self.native < len(self.folds):
            raise PottsbenchError(f"there is no fold {self.native + 1} among {len(self.folds):,}")
        if self.contact_energies.shape != (20, 20) or not (np.abs(self.contact_energies) <= 8).all():
            raise PottsbenchError("contact energies must be 20 × 20 numbers between ±8")

    def __repr__(self) -> str:
        return f"<LatticeProtein: fold {self.native + 1} of {len(self.folds)}, beta {self.beta:g}>"

    @cached_property
    def landscape(self) -> "Landscape":
        from ..engine.landscape import Landscape

        return Landscape.of(self.folds, self.native, self.beta, self.contact_energies, LENGTH)

    @cached_property
    def measured(self) -> dict[str, Any]:
        """What `Equilibrium` has found out about it."""
        return {}

    @cached_property
    def sampler(self) -> Sampler:
        from ..engine.lattice import LatticeSampler

        return LatticeSampler(self.landscape)

    def sampler_on(self, device: str) -> Sampler:
        if device != "cpu":
            raise PottsbenchError(
                "a lattice protein runs on the cpu only; a Potts truth derived from it runs on cuda too"
            )
        return self.sampler

    def p_nat(self, codes: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The probability that each row, of shape (N, 27), takes the native fold."""
        return 1 / (1 + self._odds(codes))

    def energies(self, codes: NDArray[np.uint8]) -> NDArray[np.float64]:
        """−β ln P_nat, which plays the part of a Potts model's energy."""
        return self.beta * np.log1p(self._odds(codes))

    def _odds(self, codes: NDArray[np.uint8]) -> NDArray[np.float64]:
        from ..engine.landscape import misfolding_odds

        if codes.shape[1:] != (LENGTH,) or codes.max(initial=0) >= len(PROTEIN):
            raise PottsbenchError(f"a lattice protein's sequences have {LENGTH} amino acids, and no gaps")
        return misfolding_odds(self.landscape, np.array(codes, np.uint8, order="C"))

    def reordered(self, sites: NDArray[np.integer], letters: NDArray[np.integer]) -> "LatticeProtein":
        """Site k takes the part of `sites[k]`, and letter a that of `letters[a]`."""
        folds = np.sort(np.argsort(sites)[self.folds]).astype(np.uint8)
        return replace(self, folds=folds, contact_energies=self.contact_energies[np.ix_(letters, letters)])
