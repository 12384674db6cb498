"""Scores for pairs of columns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import PottsbenchError
from .model import PottsModel


@dataclass(frozen=True, eq=False)
class Prediction:
    """scores: a symmetric matrix over the original columns. Higher is likelier; NaN ranks last.

    sequence: a letter for each column, by which a structure can be matched; `-` where unknown.
    model: the inferred model, if the method yields one.
    is_list: it was read from a list of pairs, so there may be more columns than the matrix has.
    """

    scores: NDArray[np.float64]
    sequence: str | None = None
    model: PottsModel | None = None
    details: dict[str, Any] = field(default_factory=dict)
    is_list: bool = False

    def __post_init__(self) -> None:
        if self.scores.ndim != 2 or self.scores.shape[0] != self.scores.shape[1]:
            raise PottsbenchError(f"scores must be a square matrix, not of shape {self.scores.shape}")

    @classmethod
    def of(cls, model: PottsModel) -> "Prediction":
        """A model's own coupling norms, uncorrected."""
        return cls(model.numbering.spread_matrix(model.coupling_norms(), np.nan), model.likeliest_letters(), model)

    def scores_over(self, span: int) -> NDArray[np.float64]:
        """The scores for an alignment of `span` columns; an error if they are for another."""
        size = len(self.scores)
        if size > span or (size < span and not self.is_list):
            raise PottsbenchError(f"the prediction is for {size} columns, but the truth has {span}")
        return np.pad(self.scores, (0, span - size), constant_values=np.nan)

    def ranked(self) -> list[tuple[int, int, float]]:
        """(i, j, score) for each scored pair i < j, best first."""
        first, second = np.nonzero(np.triu(~np.isnan(self.scores), 1))
        values = self.scores[first, second]
        order = np.argsort(-values, kind="stable")
        return list(zip(first[order].tolist(), second[order].tolist(), values[order].tolist(), strict=True))
