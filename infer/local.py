"""Methods that look at one column, or one pair of columns, at a time."""

import numpy as np

from ..core import Alignment, PottsModel, meff
from ..core.errors import require_at_least
from ..core.statistics import all_pairs, entropy, pair_counts, site_counts, site_frequencies
from ..engine.threads import slices
from .contract import Inference, Scores

_PAIRS_AT_ONCE = 4096


def ind(alignment: Alignment) -> Inference:
    """Independent sites: h = ln f, with one pseudocount. The baseline that finds no couplings."""
    frequencies = site_frequencies(alignment, alignment.weights, 1 / (meff(alignment) + 1))
    return Inference.of(PottsModel(alignment.alphabet, np.log(frequencies)).zero_sum(), converged=True)


ind.finds_couplings = False  # pyright: ignore[reportFunctionMemberAccess]


def mi(alignment: Alignment, *, normalised: bool = False, pseudocounts: float = 0.0) -> Scores:
    """Mutual information, in bits; or `normalised` by the pair's entropy."""
    require_at_least("pseudocounts", pseudocounts, 0)
    scores, pairs = np.zeros((alignment.length,) * 2), all_pairs(alignment.length)
    for part in slices(len(pairs), _PAIRS_AT_ONCE):
        joint = pair_counts(alignment, pairs[part], alignment.weights).astype(np.float64)
        joint += pseudocounts / len(alignment.alphabet) ** 2
        joint /= np.maximum(joint.sum(axis=(1, 2), keepdims=True), np.finfo(float).tiny)
        together = entropy(joint.reshape(len(joint), -1))
        nats = entropy(joint.sum(axis=1)) + entropy(joint.sum(axis=2)) - together
        scores[tuple(pairs[part].T)] = nats / (np.maximum(together, 1e-9) if normalised else np.log(2))
    return scores + scores.T


def omes(alignment: Alignment, *, fodor_aldrich: bool = False) -> Scores:
    """Observed minus expected, squared, over expected.

    As in CCMpredPy, it sums over the pairs of residues that occur, and expects them from their share of all rows.
    Fodor and Aldrich divide by the number of rows instead.
    """
    residues, total = alignment.alphabet.gap, meff(alignment)
    shares = (site_counts(alignment, alignment.weights)[:, :residues] + 1 / (residues + 1)) / (total + 1)
    scores, pairs = np.zeros((alignment.length,) * 2), all_pairs(alignment.length)
    for part in slices(len(pairs), _PAIRS_AT_ONCE):
        first, second = pairs[part].T
        observed = pair_counts(alignment, pairs[part], alignment.weights)[:, :residues, :residues]
        expected = total * shares[first, :, None] * shares[second, None, :]
        scores[first, second] = np.sum(
            np.square(observed - expected) / (total if fodor_aldrich else expected), axis=(1, 2), where=observed > 0
        )
    return scores + scores.T
