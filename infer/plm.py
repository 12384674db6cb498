"""Pseudolikelihood maximisation."""

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, PottsModel, progress
from ..core.errors import require_at_least, require_memory, require_positive
from ..core.statistics import site_counts, site_frequencies
from .contract import Inference, Mask, pairs_of

Floats = NDArray[np.float32]

_STOP_WINDOW = 5


def plm(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    field_penalty: float = 10.0,
    coupling_penalty: float | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 1000,
) -> Inference:
    """Pseudolikelihood, with CCMpredPy's penalties.

    Minimises −Σ_n w_n Σ_i ln P(x_ni | rest) + field_penalty·‖h − h*‖² + coupling_penalty·Σ_{i<j} ‖J_ij‖², where
    h* are the independent sites' fields and coupling_penalty is 0.2·(L − 1) by default. It stops when an
    iteration gains less than `tolerance` of the objective, on average over five.
    """
    from ..engine import lbfgs
    from ..engine.pseudolikelihood import Parameters, Pseudolikelihood, merge_and_penalise

    length, states = alignment.length, len(alignment.alphabet)
    penalty = 0.2 * (length - 1) if coupling_penalty is None else coupling_penalty
    require_positive("field_penalty", field_penalty)
    require_positive("coupling_penalty", penalty)
    require_at_least("tolerance", tolerance, 0)
    require_at_least("max_iterations", max_iterations, 1)
    pairs = pairs_of(alignment, mask)
    require_memory(4 * len(pairs) * states**2 * (2 * lbfgs.HISTORY + 7), f"plm with L = {length}")

    def unpack(vector: Floats) -> tuple[Floats, Floats]:
        return vector[: length * states].reshape(length, states), vector[length * states :].reshape(-1, states, states)

    likelihood = Pseudolikelihood(alignment.codes, alignment.weights, states, pairs)
    second_gradient = np.zeros((len(pairs), states, states), np.float32)
    centre = _independent_fields(alignment)

    def objective(vector: Floats, gradient: Floats) -> float:
        (fields, couplings), (field_gradient, first_gradient) = unpack(vector), unpack(gradient)
        value = likelihood(
            Parameters(fields, couplings, couplings),
            Parameters(field_gradient, first_gradient, second_gradient),
        )
        flat = (blocks.reshape(-1) for blocks in (first_gradient, second_gradient, couplings))
        value += penalty * lbfgs.over_chunks(merge_and_penalise, *flat, penalty)
        field_gradient += 2 * field_penalty * (fields - centre)
        return value + field_penalty * float(np.square(fields - centre).sum())

    point = np.concatenate([centre.ravel(), second_gradient.ravel()], dtype=np.float32)
    inverse_curvature = np.reciprocal(_curvature(alignment, pairs, field_penalty, penalty))
    values, converged = [], True
    with progress.task("Maximising the pseudolikelihood") as advance:
        for value in lbfgs.minimise(objective, point, inverse_curvature):
            values.append(value)
            if len(values) > _STOP_WINDOW and values[-1 - _STOP_WINDOW] - value < _STOP_WINDOW * tolerance * value:
                break
            if len(values) > max_iterations:
                converged = False
                break
            advance(1)
    fields, couplings = unpack(point)
    return Inference.of(
        PottsModel(alignment.alphabet, fields, pairs, couplings, alignment.numbering),
        converged=converged,
        **({} if converged else {"reason": f"it was still improving after {max_iterations} iterations"}),
        iterations=len(values) - 1,
        objective=values[-1],
    )


def _independent_fields(alignment: Alignment) -> NDArray[np.float64]:
    """Centred ln f, with one pseudocount shared among the residues and the gap, as in CCMpredPy."""
    logs = np.log(site_counts(alignment, alignment.weights) + 1 / (alignment.alphabet.gap + 1))
    return logs - logs.mean(axis=1, keepdims=True)


def _curvature(alignment: Alignment, pairs: NDArray[np.int32], field_penalty: float, coupling_penalty: float) -> Floats:
    """The objective's second derivative in each parameter, were the sites independent."""
    frequencies = site_frequencies(alignment, alignment.weights).astype(np.float32)
    variances = np.float32(alignment.weights.sum()) * frequencies * (1 - frequencies)
    first, second = pairs.T
    blocks = variances[first, :, None] * frequencies[second, None, :]
    blocks += frequencies[first, :, None] * variances[second, None, :]
    return np.concatenate(
        [variances.ravel() + 2 * field_penalty, blocks.ravel() + 2 * coupling_penalty], dtype=np.float32
    )
