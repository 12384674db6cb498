"""A ground truth: the model that makes the sequences, and what a method should find in them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contacts import MIN_SEPARATION, ContactMap
from .errors import PottsbenchError
from .lattice import LatticeProtein
from .model import PottsModel

Model = PottsModel | LatticeProtein


@dataclass(frozen=True, eq=False)
class Truth:
    """Two truths are kept apart: the pairs *coupled* in a Potts `model`, and those in *contact* in a structure.

    min_separation: pairs closer than this along the chain are not scored.
    origin: how the model was made, as plain JSON values.
    chain_order: each column's place along the chain, if the columns have been permuted.
    """

    model: Model
    contacts: ContactMap | None = None
    min_separation: int = MIN_SEPARATION
    origin: dict[str, Any] = field(default_factory=dict)
    chain_order: NDArray[np.int64] | None = None

    def __post_init__(self) -> None:
        if self.contacts and self.contacts.touching.shape != (self.model.length,) * 2:
            raise PottsbenchError(f"the contact map does not fit a model of {self.model.length} sites")

    @classmethod
    def of(cls, source: "Truth | Model") -> "Truth":
        return source if isinstance(source, Truth) else cls(source)

    @property
    def potts(self) -> PottsModel:
        if isinstance(self.model, LatticeProtein):
            raise PottsbenchError("a lattice protein has no couplings; derive a Potts truth from it first (--potts)")
        return self.model

    @property
    def places(self) -> NDArray[np.int64]:
        """Each column's place along the chain."""
        return self.model.numbering.columns if self.chain_order is None else self.chain_order

    @property
    def split(self) -> int | None:
        """If this is two proteins, the number of original columns in the first."""
        return self.origin.get("split")

    def coupled(self) -> NDArray[np.bool_]:
        """(L, L). A lattice protein is no pairwise model, so it has none."""
        return self.model.coupled() if isinstance(self.model, PottsModel) else np.zeros((self.model.length,) * 2, bool)
