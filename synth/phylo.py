"""A correction for common descent, by simulating what an alignment's tree alone would give."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..core import Truth
from ..core.errors import require_at_least
from ..engine.streams import derive_seed
from ..infer import Context
from ..infer.contract import Scores
from ..infer.corrections import apc
from ..infer.local import ind
from .controls import shuffled
from .scenario import Scenario


def phylo(
    scores: Scores, context: Context, *, share: float = 0.25, nulls: int = 3, null: Literal["twin", "shuffle"] = "twin"
) -> Scores:
    """Remove a `share` of what the method finds in the alignment's uncoupled twins, then apply APC.

    null: `shuffle` shuffles each column instead, as a control that has the entropies but no tree.
    """
    return without_null(scores, null_mean(context, nulls, null), share, context)


def null_mean(context: Context, nulls: int, null: str) -> Scores:
    """The method's mean scores on alignments that have the same columns and no couplings."""
    require_at_least("nulls", nulls, 1)
    alignment = context.alignment
    residues = alignment.with_gaps_as("missing")
    model = ind(residues).model
    assert model is not None
    twin = Scenario(Truth(replace(model, numbering=alignment.numbering)), "family", like=residues, copy_gaps=True)
    total = np.zeros((alignment.length,) * 2)
    for replicate in range(nulls):
        seed = derive_seed(context.seed, "null", replicate)
        rows = (
            replace(twin(seed).alignment, alphabet=alignment.alphabet)
            if null == "twin"
            else shuffled(alignment, seed=seed)
        )
        total += context.refit(rows, seed).scores
    return total / nulls


def without_null(scores: Scores, null: Scores, share: float, context: Context) -> Scores:
    scale = (scores * null).sum() / (np.square(null).sum() or 1)
    return apc(scores - share * scale * null, context)
