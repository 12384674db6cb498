"""Shuffled alignments, as controls."""

from dataclasses import replace

import numpy as np

from ..core import Alignment, PottsbenchError
from ..engine.streams import permutation, resolve_seed


def shuffled(alignment: Alignment, by: str = "column", *, seed: int | None = None) -> Alignment:
    """Shuffle each `column`, which keeps the site frequencies; or the `whole`, which keeps only the composition."""
    seed = resolve_seed(seed)
    if by == "whole":
        codes = alignment.codes.ravel()[permutation(seed, "whole", alignment.codes.size)]
        return replace(alignment, codes=codes.reshape(alignment.codes.shape))
    if by != "column":
        raise PottsbenchError(f"an alignment is shuffled by 'column' or as a 'whole', not {by!r}")
    columns = [
        column[permutation(seed, f"column {site}", len(column))] for site, column in enumerate(alignment.by_column)
    ]
    return replace(alignment, codes=np.stack(columns, axis=1))
