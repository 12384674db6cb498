"""Methods that invert the covariance of the one-hot alignment: mean field, and the Gaussian model."""

import os
from collections.abc import Callable
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh, get_lapack_funcs  # before a fit starts, so that its limit on threads covers LAPACK

from ..core import Alignment, PottsbenchError, PottsModel, meff, progress
from ..core.errors import require_at_least, require_memory, require_positive
from ..core.statistics import all_pairs, pair_counts, site_frequencies
from .contract import Inference, Mask, pairs_of
from .isolation import call_in_process

Floats = NDArray[Any]  # float32, which NumPy's annotations lose in arithmetic
Result = TypeVar("Result")

# The orders of the matrices that LAPACK takes about a second for.
_QUICK_INVERSE, _QUICK_EIGENVECTORS = 5500, 2400


def mf(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    pseudocount: float = 0.5,
    score: Literal["frobenius", "di"] = "frobenius",
) -> Inference:
    """Mean field: J = −C⁻¹, with a large pseudocount, scored by Frobenius norm or by direct information."""
    if not 0 < pseudocount < 1:
        raise PottsbenchError(f"pseudocount must lie between 0 and 1, not {pseudocount}")
    pairs = pairs_of(alignment, mask)

    def solve() -> tuple[Floats, Floats]:
        frequencies, covariance = _covariance(alignment, pseudocount)
        # The last state is the reference of the lattice-gas gauge; without it, C can be inverted.
        return frequencies, _inverse_blocks(covariance[:, :-1, :, :-1], pairs)

    frequencies, blocks = _interruptibly(solve, alignment, _QUICK_INVERSE)
    model = _model(alignment, pairs, np.pad(blocks, ((0, 0), (0, 1), (0, 1))), frequencies)
    if score == "frobenius":
        return Inference.of(model, converged=True)
    return Inference(model.pair_matrix(_direct_information(model, frequencies)), model, {"converged": True})


def gaussian(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    shrinkage: float | None = None,
    l1: float = 0.0,
    tolerance: float = 1e-3,
    max_iterations: int = 300,
) -> Inference:
    """The Gaussian model: J = −(C + shrinkage·I)⁻¹, or with `l1` above 0, the graphical lasso.

    The shrinkage is 4.5 / √M by default. The lasso penalises each entry that joins two sites; PSICOV's l1 is 0.001.
    """
    shrinkage = 4.5 / float(np.sqrt(meff(alignment))) if shrinkage is None else shrinkage
    require_positive("shrinkage", shrinkage)
    require_at_least("l1", l1, 0)
    require_at_least("max_iterations", max_iterations, 1)
    pairs = pairs_of(alignment, mask)

    def solve() -> tuple[Floats, Floats, dict[str, Any]]:
        frequencies, covariance = _covariance(alignment, 1 / (meff(alignment) + 1))
        np.einsum("iaia->ia", covariance)[...] += shrinkage
        if l1:
            return frequencies, *_graphical_lasso(covariance, pairs, l1, tolerance, max_iterations)
        return frequencies, _inverse_blocks(covariance, pairs), {"converged": True}

    frequencies, blocks, verdict = _interruptibly(solve, alignment, _QUICK_EIGENVECTORS if l1 else _QUICK_INVERSE)
    return Inference.of(_model(alignment, pairs, blocks, frequencies), **verdict)


def _interruptibly(solve: Callable[[], Result], alignment: Alignment, quick_order: int) -> Result:
    """Ctrl-C cannot stop a call of LAPACK, so a large matrix gets a process of its own."""
    order = alignment.length * len(alignment.alphabet)
    require_memory(40 * order**2, f"inverting the covariance with L = {alignment.length}")
    if order <= quick_order or os.name != "posix":
        return solve()
    with progress.task("Inverting the covariance"):
        _ = alignment.weights  # so that both processes have them
        return call_in_process(solve, None)


def _covariance(alignment: Alignment, pseudocount: float) -> tuple[Floats, Floats]:
    """Frequencies (L, q) and C (L, q, L, q). Missing data stands at its column's mean, which keeps C positive."""
    length, states, pairs = alignment.length, len(alignment.alphabet), all_pairs(alignment.length)
    observed = site_frequencies(alignment, alignment.weights).astype(np.float32)
    first, second = pairs.T
    blocks = pair_counts(alignment, pairs, alignment.weights) / np.float32(meff(alignment))
    blocks -= blocks.sum(axis=2, keepdims=True) * observed[second, None, :]
    blocks -= observed[first, :, None] * blocks.sum(axis=1, keepdims=True)
    # Mixing with the uniform distribution adds the covariance between the two parts.
    offsets = observed - np.float32(1 / states)
    blocks = (1 - pseudocount) * (blocks + pseudocount * offsets[first, :, None] * offsets[second, None, :])
    frequencies, sites = observed - np.float32(pseudocount) * offsets, np.arange(length)
    covariance = np.empty((length, states, length, states), np.float32)
    covariance[first, :, second], covariance[second, :, first] = blocks, blocks.transpose(0, 2, 1)
    covariance[sites, :, sites] = frequencies[:, :, None] * (np.eye(states) - frequencies[:, None, :])
    return frequencies, covariance


def _inverse(blocks: Floats) -> Floats:
    """Only the upper triangle of the result is filled."""
    matrix = np.array(blocks, order="C").reshape(blocks.shape[0] * blocks.shape[1], -1)
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, failed = factorise(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise PottsbenchError("the covariance cannot be inverted; raise the pseudocount or the shrinkage")
    return invert(factor, lower=True, overwrite_c=True)[0].T.reshape(blocks.shape)


def _inverse_blocks(covariance: Floats, pairs: NDArray[np.int32]) -> Floats:
    """The blocks of C⁻¹. Under a mask, each site sees only its neighbours, and a pair's two views are averaged."""
    length, states = covariance.shape[:2]
    if 2 * len(pairs) == length * (length - 1):
        return _inverse(covariance)[pairs[:, 0], :, pairs[:, 1]]
    blocks = np.zeros((len(pairs), states, states), np.float32)
    for site in range(length):
        own, end = np.nonzero(pairs == site)
        near = np.append(site, pairs[own, 1 - end])
        views = _inverse(covariance[near][:, :, near])[0, :, 1:].transpose(1, 0, 2)
        blocks[own] += np.where(end[:, None, None], views.transpose(0, 2, 1), views) / 2
    return blocks


def _graphical_lasso(
    covariance: Floats, pairs: NDArray[np.int32], l1: float, tolerance: float, max_iterations: int
) -> tuple[Floats, dict[str, Any]]:
    """Minimise tr(CP) − ln det P + l1·Σ|P|, by the alternating direction method of multipliers."""
    length, states = covariance.shape[:2]
    by_pair = np.where(np.eye(length), 0, np.inf).astype(np.float32)
    by_pair[pairs[:, 0], pairs[:, 1]] = by_pair[pairs[:, 1], pairs[:, 0]] = l1
    matrix = covariance.reshape(length * states, -1)
    # As a correlation matrix, one step size suits common and rare letters.
    scales = np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    matrix, thresholds = matrix / scales, by_pair.repeat(states, 0).repeat(states, 1) / scales
    sparse, dual, stiffness = np.eye(len(matrix), dtype=np.float32), np.zeros_like(matrix), 0.5
    verdict: dict[str, Any] = {"converged": False, "reason": f"it was still moving after {max_iterations} iterations"}
    with progress.task("Solving the graphical lasso") as advance:
        for iteration in range(1, max_iterations + 1):
            values, vectors = eigh(stiffness * (sparse - dual) - matrix, driver="evd", overwrite_a=True)
            vectors *= np.sqrt((values + np.sqrt(values**2 + 4 * stiffness)) / (2 * stiffness))
            dense, before = vectors @ vectors.T, sparse
            dual += dense
            sparse = dual - np.clip(dual, -thresholds / stiffness, thresholds / stiffness)
            dual -= sparse
            residual = max(np.linalg.norm(dense - sparse), np.linalg.norm(sparse - before))
            if residual < tolerance * np.linalg.norm(sparse):
                verdict = {"converged": True, "iterations": iteration}
                break
            advance(1)
    return (sparse / scales).reshape(covariance.shape)[pairs[:, 0], :, pairs[:, 1]], verdict


def _model(alignment: Alignment, pairs: NDArray[np.int32], precision: Floats, frequencies: Floats) -> PottsModel:
    return PottsModel(alignment.alphabet, 0 * frequencies, pairs, -precision).with_mean_fields(frequencies).zero_sum()


def _direct_information(model: PottsModel, frequencies: Floats) -> NDArray[np.float64]:
    """The mutual information of each pair alone, with its coupling and with fields that keep its frequencies."""
    first, second = frequencies[model.pairs.T].astype(np.float64)
    odds = np.exp(model.couplings - model.couplings.max(axis=(1, 2), keepdims=True), dtype=np.float64)
    left, right = first.copy(), second.copy()
    moving = np.arange(len(odds))
    for _ in range(1000):
        before, own = left[moving], odds[moving]
        left[moving] = first[moving] / np.einsum("pab,pb->pa", own, right[moving])
        right[moving] = second[moving] / np.einsum("pab,pa->pb", own, left[moving])
        if not len(moving := moving[np.abs(left[moving] / before - 1).max(axis=1) > 1e-6]):
            break
    joint = np.maximum(odds * left[:, :, None] * right[:, None, :], 1e-300)
    return (joint * np.log(joint / (first[:, :, None] * second[:, None, :]))).sum(axis=(1, 2))
