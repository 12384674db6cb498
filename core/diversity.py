"""Measures of an alignment's diversity. Columns with no residue at all count in none of them."""

import math

from . import progress
from .alignment import Alignment
from .statistics import column_entropies, entropy, site_counts


def neff(alignment: Alignment) -> float:
    """exp(mean column entropy), unweighted, over residues."""
    return math.exp(column_entropies(alignment.without_empty_columns()).mean())


def neff_ccmgen(alignment: Alignment) -> float:
    """Neff as CCMgen computes it: gaps are dropped, but the frequencies are not scaled back up to 1."""
    counts = site_counts(alignment.without_empty_columns())[:, : alignment.alphabet.gap]
    return math.exp(entropy(counts / len(alignment)).mean())


def meff(alignment: Alignment) -> float:
    """The sum of the rows' weights."""
    return math.fsum(alignment.weights.tolist())


def identity(alignment: Alignment) -> float:
    """The mean over pairs of rows, on the columns where both have a residue. 1 if there is no such pair."""
    from ..engine.comparisons import mean_identity

    alignment, rows = alignment.without_empty_columns(), len(alignment)
    if not alignment.gaps.any():
        counts = site_counts(alignment)
        matches, compared = (counts * (counts - 1)).sum(), alignment.length * rows * (rows - 1)
        return float(matches / compared) if compared else 1.0
    with progress.task("Comparing rows", 1) as advance:
        return mean_identity(alignment.by_column, alignment.alphabet.gap, advance)


def describe(alignment: Alignment, *, all_pairs_up_to: float = math.inf) -> dict[str, float | None]:
    """Size and diversity. Measures that compare all rows are None above `all_pairs_up_to` rows."""
    gaps = float(alignment.without_empty_columns().gaps.mean())
    is_small = len(alignment) <= all_pairs_up_to
    measures = {
        "neff": neff(alignment),
        "meff": meff(alignment) if is_small else None,
        "identity": identity(alignment) if is_small or not gaps else None,
        "gaps": gaps,
        "neff_ccmgen": neff_ccmgen(alignment),
    }
    # Rounded, because the last bits of NumPy's logarithm depend on the processor.
    rounded = {name: value and round(value, 8) for name, value in measures.items()}
    return {"n": len(alignment), "length": alignment.length, **rounded}
