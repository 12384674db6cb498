"""Corrections that remove a background from any method's scores. The diagonal takes no part."""

import numpy as np

from ..core import statistics
from ..core.statistics import site_counts
from .contract import Context, Scores


def none(scores: Scores, context: Context) -> Scores:
    """The scores as they are."""
    return scores


def apc(scores: Scores, context: Context) -> Scores:
    """Average product correction: subtract mean_i · mean_j / mean."""
    means = scores.sum(axis=1) / (len(scores) - 1)
    return scores - np.outer(means, means) / means.mean() if means.mean() else scores


def entropy(scores: Scores, context: Context) -> Scores:
    """Subtract √(s_i s_j), for column entropies s, at the least-squares scale. Phylogenetic noise stays.

    As in CCMgen, s sums over the residues with their share of all rows, so a gappy column has less.
    """
    counts = site_counts(context.alignment, context.weights)[:, : context.alignment.alphabet.gap]
    roots = np.sqrt(np.maximum(statistics.entropy(counts / context.weights.sum()), 0))
    background = np.outer(roots, roots)
    np.fill_diagonal(background, 0)
    return scores - background * (scores * background).sum() / (np.square(background).sum() or 1)
