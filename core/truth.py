"""A ground truth: the model that makes the sequences, and what a method should find in them."""

from dataclasses import dataclass, field
from typing import Any

from .contacts import MIN_SEPARATION, ContactMap
from .errors import PottsbenchError
from .model import PottsModel


@dataclass(frozen=True, eq=False)
class Truth:
    """Two truths are kept apart: the pairs *coupled* in `model`, and those in *contact*, if it has a structure.

    min_separation: pairs closer than this along the original columns are not scored.
    origin: how the model was made, as plain JSON values.
    """

    model: PottsModel
    contacts: ContactMap | None = None
    min_separation: int = MIN_SEPARATION
    origin: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.contacts and self.contacts.touching.shape != (self.model.length,) * 2:
            raise PottsbenchError(f"the contact map does not fit a model of {self.model.length} sites")

    @classmethod
    def of(cls, source: "Truth | PottsModel") -> "Truth":
        return source if isinstance(source, Truth) else cls(source)
