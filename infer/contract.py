"""What methods and corrections take and return.

A method is `f(alignment, *, its_parameters=defaults)` and returns an (L, L) array of scores, a `PottsModel`
or an `Inference`. If it has a parameter `seed` it is given one, and if it has `mask` it can be held to one.
If it has `checkpoint`, it is given a file to save its state in, when the user asks for that.
A correction is `f(scores, context, *, its_parameters=defaults)` and returns an (L, L) array.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Numbering, PottsModel, Prediction
from ..core.errors import require_memory

Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Inference:
    """scores: (L, L), symmetric, higher for likelier contacts. diagnostics: plain JSON values."""

    scores: Scores
    model: PottsModel | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, model: PottsModel, **diagnostics: Any) -> "Inference":
        """Score a model's pairs by the norms of their couplings."""
        return cls(model.coupling_norms(), model, diagnostics)

    @classmethod
    def of_prediction(cls, prediction: Prediction, numbering: Numbering) -> "Inference":
        """Take scores made elsewhere. The pairs that a list leaves out rank last."""
        scores = prediction.scores_over(numbering.span)[np.ix_(numbering.columns, numbering.columns)]
        if prediction.is_list and not np.isnan(scores).all():
            scores = np.nan_to_num(scores, nan=np.nanmin(scores) - 1e-6 * (1 + np.nanmax(np.abs(scores))))
        model = prediction.model
        return cls(scores, model if model and model.length == len(numbering) else None)


@dataclass(frozen=True, eq=False)
class Context:
    """What a correction may use. `refit(alignment, seed)` runs the same method on other rows."""

    alignment: Alignment
    model: PottsModel | None
    refit: Callable[[Alignment, int], Inference]
    seed: int

    @property
    def weights(self) -> NDArray[np.float64]:
        return self.alignment.weights


Method = Callable[..., Inference | PottsModel | Scores]
Correction = Callable[..., Scores]


def pairs_of(alignment: Alignment, mask: Mask | None) -> NDArray[np.int32]:
    """The pairs i < j that a fit may couple, shape (P, 2)."""
    count = alignment.length**2 / 2 if mask is None else mask.sum() / 2
    require_memory(
        16 * count * len(alignment.alphabet) ** 2,
        f"any model with L = {alignment.length} and {count:,.0f} coupled pairs",
    )
    allowed = np.ones((alignment.length,) * 2, bool) if mask is None else mask | mask.T
    return np.ascontiguousarray(np.argwhere(np.triu(allowed, 1)), np.int32)
