"""What a prediction for two joined proteins says about their interaction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import ContactMap, Numbering, PottsbenchError, Prediction
from ..core.partners import check_split
from .ranking import Accuracy

_STRONGEST = 4


@dataclass(frozen=True, eq=False)
class Interface:
    """pairs: (n, 2), every scored pair between the proteins, in the joined columns, best first."""

    pairs: NDArray[np.int64]
    scores: NDArray[np.float64]

    @classmethod
    def of(cls, prediction: Prediction, split: int) -> "Interface":
        """The first protein has the first `split` columns."""
        check_split(split, len(prediction.scores))
        pairs = np.argwhere(~np.isnan(prediction.scores[:split, split:])) + np.array([0, split])
        if len(pairs) == 0:
            raise PottsbenchError("no pair between the two proteins has a score")
        pairs = pairs[np.argsort(-prediction.scores[tuple(pairs.T)], kind="stable")]
        return cls(pairs, prediction.scores[tuple(pairs.T)])

    @property
    def interaction_score(self) -> float:
        """The mean of the four largest corrected scores (Feinauer et al. 2016, as in Cocco et al. 2018)."""
        return float(self.scores[:_STRONGEST].mean())

    def in_contact(self, contacts: ContactMap, numbering: Numbering) -> NDArray[np.float64]:
        """For each pair 1 or 0, or NaN if a column is not resolved."""
        known = np.where(contacts.resolved & contacts.resolved[:, None], contacts.touching, np.nan)
        if self.pairs.max() >= numbering.span:
            raise PottsbenchError(f"the prediction has more columns than the truth's {numbering.span}")
        return numbering.spread_matrix(known, np.nan)[tuple(self.pairs.T)]

    def accuracy(self, contacts: ContactMap, numbering: Numbering) -> dict[str, Any]:
        flags = self.in_contact(contacts, numbering)
        if not (scored := ~np.isnan(flags)).any():
            raise PottsbenchError("no pair between the two proteins is resolved")
        own = Accuracy.of(self.scores[scored], flags[scored] > 0, 20)
        precision = {f"top_{count}": float(own.curve[count - 1]) for count in (5, 10, 20)}
        return precision | {
            "average_precision": own.average_precision,
            "chance": own.chance,
            "contacts": own.true_pairs,
        }
