"""Corrections that remove a background from any method's scores. The diagonal takes no part."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, PottsbenchError, PottsModel, statistics
from ..core.errors import require_positive
from ..core.statistics import site_counts
from .contract import Context, Scores


def none(scores: Scores, context: Context) -> Scores:
    """The scores as they are."""
    return scores


def apc(scores: Scores, context: Context) -> Scores:
    """Average product correction: subtract mean_i · mean_j / mean."""
    means = scores.sum(axis=1) / (len(scores) - 1)
    return scores - np.outer(means, means) / means.mean() if means.mean() else scores


def asc(scores: Scores, context: Context) -> Scores:
    """Average sum correction: subtract mean_i + mean_j − mean."""
    means = scores.sum(axis=1) / (len(scores) - 1)
    return scores - means - means[:, None] + means.mean()


def entropy(scores: Scores, context: Context) -> Scores:
    """Subtract √(s_i s_j), for column entropies s, at the least-squares scale. Phylogenetic noise stays.

    As in CCMgen, s sums over the residues with their share of all rows, so a gappy column has less.
    """
    alpha, background = entropy_background(scores, context)
    return scores - alpha * background


def entropy_background(scores: Scores, context: Context) -> tuple[float, Scores]:
    """The scale α, and √(s_i s_j) in nats."""
    counts = site_counts(context.alignment, context.weights)[:, : context.alignment.alphabet.gap]
    roots = np.sqrt(np.maximum(statistics.entropy(counts / context.weights.sum()), 0))
    background = np.outer(roots, roots)
    np.fill_diagonal(background, 0)
    return float((scores * background).sum() / (np.square(background).sum() or 1)), background


def lrs(scores: Scores, context: Context, *, sparsity: float = 1.0) -> Scores:
    """Split the scores into a low-rank background and a sparse part, and keep the latter.

    Minimises ‖background‖_* + sparsity / √L · ‖sparse‖₁, by the inexact augmented Lagrangian method.
    """
    require_positive("sparsity", sparsity)
    if not scores.any():
        return scores
    thresholds = sparsity / len(scores) ** 0.5 * (1 - np.eye(len(scores)))  # the diagonal is free
    sparse, dual, stiffness = np.zeros_like(scores), np.zeros_like(scores), 1.25 / np.linalg.norm(scores, 2)
    for _ in range(300):
        values, vectors = np.linalg.eigh(scores - sparse + dual / stiffness)
        rest = scores - (vectors * _shrunk(values, 1 / stiffness)) @ vectors.T
        sparse = _shrunk(rest + dual / stiffness, thresholds / stiffness)
        dual += stiffness * (rest - sparse)
        stiffness *= 1.2
        if np.linalg.norm(rest - sparse) < 1e-8 * np.linalg.norm(scores):
            break
    return sparse


def _shrunk(values: Scores, by: Any) -> Scores:
    return values - np.clip(values, -by, by)


def variance(scores: Scores, context: Context, *, letter_weights: list[list[float]] | None = None) -> Scores:
    """Sum the squared couplings, less what sampling noise gives them. It needs a method that yields a model.

    letter_weights: one weight for each pair of residues.
    """
    if context.model is None:
        raise PottsbenchError("the variance correction works on couplings, and this method gives only scores")
    squares = corrected_squares(context.model, context.alignment)
    weights = np.ones(squares.shape[1:]) if letter_weights is None else np.array(letter_weights)
    if weights.shape != squares.shape[1:]:
        raise PottsbenchError(f"letter_weights must have the shape {squares.shape[1:]}, not {weights.shape}")
    return context.model.pair_matrix(np.einsum("pab,ab->p", squares, weights))


def corrected_squares(model: PottsModel, alignment: Alignment) -> NDArray[np.float32]:
    """J_ij(a, b)² − η·f_ia(1 − f_ia)·f_jb(1 − f_jb), at the least-squares η. Shape (P, residues, residues)."""
    squares = np.square(model.with_alphabet(model.alphabet.without_gap_state()).zero_sum().couplings)
    shares = site_counts(alignment, alignment.weights)[:, : alignment.alphabet.gap] / alignment.weights.sum()
    first, second = (shares * (1 - shares)).astype(np.float32)[model.pairs.T]
    noise = first[:, :, None] * second[:, None, :]
    return squares - noise * (float(np.sum(squares * noise, dtype=float)) / (float(np.sum(noise**2, dtype=float)) or 1))
