"""Pseudolikelihood maximisation."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, PottsModel, progress
from ..core.errors import require_at_least, require_memory, require_positive
from ..core.statistics import site_counts, site_frequencies
from . import proximal
from .checkpoint import Checkpoint
from .contract import Inference, Mask, pairs_of

Floats = NDArray[np.float32]

_STOP_WINDOW = 3


def plm(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    checkpoint: Path | None = None,
    symmetric: bool = True,
    field_penalty: float = 10.0,
    centred_fields: bool = True,
    coupling_penalty: float | None = None,
    l1: float = 0.0,
    group_l1: float = 0.0,
    tolerance: float = 5e-5,
    max_iterations: int = 1000,
) -> Inference:
    """Pseudolikelihood, with CCMpredPy's penalties.

    Minimises −Σ_n w_n Σ_i ln P(x_ni | rest) + field_penalty·‖h − h*‖² + Σ_{i<j} (coupling_penalty·‖J_ij‖² +
    l1·‖J_ij‖₁ + group_l1·‖J_ij‖). h* are the independent sites' fields, or 0 unless `centred_fields`, and
    coupling_penalty is 0.2·(L − 1) by default. Unless `symmetric`, each site has its own copy of J, with half the
    penalty, and the two copies are averaged. It stops when further iterations are expected to gain less than
    `tolerance` of the objective.
    """
    from ..engine import lbfgs

    penalty = 0.2 * (alignment.length - 1) if coupling_penalty is None else coupling_penalty
    require_positive("field_penalty", field_penalty)
    require_positive("coupling_penalty, with l1 and group_l1,", penalty + l1 + group_l1)
    for name, value in {"coupling_penalty": penalty, "l1": l1, "group_l1": group_l1, "tolerance": tolerance}.items():
        require_at_least(name, value, 0)
    require_at_least("max_iterations", max_iterations, 1)
    pairs, states, copies = pairs_of(alignment, mask), len(alignment.alphabet), 1 if symmetric else 2
    require_memory(4 * copies * len(pairs) * states**2 * (2 * lbfgs.HISTORY + 12), f"plm with L = {alignment.length}")

    objective = _Objective(alignment, pairs, copies, field_penalty, penalty / copies, centred_fields)
    saved = Checkpoint(
        checkpoint,
        alignment.codes,
        alignment.weights,
        pairs,
        states,
        copies,
        field_penalty,
        centred_fields,
        penalty,
        l1,
        group_l1,
    )
    point, steps = saved.load().get("point", objective.start()), objective.inverse_curvature()
    if l1 or group_l1:
        sparsity = proximal.Sparsity(l1 / copies, group_l1 / copies, alignment.length * states, states**2)
        search = proximal.minimise(objective, point, steps, sparsity)
    else:
        search = lbfgs.minimise(objective, point, steps)
    values, verdict = [], {"converged": True}
    with progress.task("Maximising the pseudolikelihood") as advance:
        for value in search:
            values.append(value)
            if _expected_gain(values) < tolerance * value:
                break
            if len(values) > max_iterations:
                verdict = {"converged": False, "reason": f"it was still improving after {max_iterations} iterations"}
                break
            saved.save_if_due(lambda: {"point": point})
            advance(1)
    del search, steps  # and with them the optimiser's history, before the model is copied out
    return Inference.of(objective.model(point), **verdict, iterations=len(values) - 1, objective=values[-1])


def _expected_gain(values: list[float]) -> float:
    """What is left, if gains go on shrinking as in the last two windows. A sudden slowing is not trusted."""
    if len(values) <= 2 * _STOP_WINDOW:
        return math.inf
    earlier, later = -np.diff(values[-1 - 2 * _STOP_WINDOW :: _STOP_WINDOW])
    ratio = np.clip(later / earlier, 0.15, 0.9) if earlier > 0 else 0.9
    return later * ratio / (1 - ratio)


class _Objective:
    """The smooth part, on a flat vector: the fields, then one or two copies of the couplings."""

    def __init__(
        self,
        alignment: Alignment,
        pairs: NDArray[np.int32],
        copies: int,
        field_penalty: float,
        penalty: float,
        is_centred: bool,
    ) -> None:
        from ..engine.pseudolikelihood import FieldPrior, Pseudolikelihood

        states, counts = len(alignment.alphabet), site_counts(alignment, alignment.weights)
        self._alphabet, self._pairs, self._shape = alignment.alphabet, pairs, (copies, len(pairs), states, states)
        self._penalty = penalty
        # Takes the second sites' gradient if the couplings are shared, and otherwise stays 0.
        self._spare = np.zeros(self._shape, np.float32)
        # One pseudocount is shared among the residues and the gap, as in CCMpredPy.
        logs = np.log(counts + 1 / (alignment.alphabet.gap + 1))
        self._independent = logs - logs.mean(axis=1, keepdims=True)
        self._variances = (counts * (1 - site_frequencies(alignment, alignment.weights))).astype(np.float32)
        # The best fields' exact response to a small mean field: they cancel it as far as the data outweigh the prior.
        offsets = (counts + 1e-6) / (counts + 2 * field_penalty)
        arrays = self._independent * is_centred, offsets, counts / alignment.weights.sum()
        self._prior = FieldPrior(
            *(np.ascontiguousarray(each, np.float32) for each in arrays), penalty=float(field_penalty)
        )
        self._likelihood = Pseudolikelihood(alignment.codes, alignment.weights, pairs, self._prior)

    def _unpack(self, vector: Floats) -> tuple[Floats, Floats]:
        fields, couplings = np.split(vector, [self._independent.size])
        return fields.reshape(self._independent.shape), couplings.reshape(self._shape)

    def __call__(self, vector: Floats, gradient: Floats) -> float:
        from ..engine.lbfgs import over_chunks
        from ..engine.pseudolikelihood import Parameters, merge_and_penalise

        (fields, couplings), (by_field, by_coupling) = self._unpack(vector), self._unpack(gradient)
        by_second = by_coupling[1] if len(couplings) == 2 else self._spare[0]
        value = self._likelihood(
            Parameters(fields, couplings[0], couplings[-1]), Parameters(by_field, by_coupling[0], by_second)
        )
        flat = (blocks.reshape(-1) for blocks in (by_coupling, self._spare, couplings))
        return value + self._penalty * over_chunks(merge_and_penalise, *flat, self._penalty)

    def start(self) -> Floats:
        point = np.zeros(self._independent.size + self._spare.size, np.float32)
        self._unpack(point)[0][:] = self._independent
        return point

    def inverse_curvature(self) -> Floats:
        """One over the second derivative in each parameter, were the sites independent."""
        curvature, (first, second) = self.start(), self._pairs.T
        (by_field, by_coupling), spreads = self._unpack(curvature), self._prior.shares * (1 - self._prior.shares)
        by_field[:] = self._variances + 2 * self._prior.penalty
        np.multiply(self._variances[first, :, None], spreads[second, None, :], out=by_coupling[0])
        by_coupling[-1] += spreads[first, :, None] * self._variances[second, None, :]
        by_coupling += max(2 * self._penalty, 0.5)
        return np.reciprocal(curvature, out=curvature)

    def model(self, vector: Floats) -> PottsModel:
        (fields, couplings), prior, (first, second) = self._unpack(vector), self._prior, self._pairs.T
        model = PottsModel(
            self._alphabet, fields, self._pairs, couplings[0] if len(couplings) == 1 else couplings.mean(axis=0)
        )
        mean_fields = model.sum_by_site(
            np.einsum("pab,pb->pa", couplings[0], prior.shares[second]),
            np.einsum("pab,pa->pb", couplings[-1], prior.shares[first]),
        )
        fields = fields - prior.offsets * (mean_fields - np.average(mean_fields, 1, prior.offsets, keepdims=True))
        if len(couplings) == 1:
            return replace(model, fields=fields)
        # Each site's copy is in a gauge of its own, so both move to the zero-sum gauge before they are averaged.
        fields += model.sum_by_site(couplings[0].mean(axis=2), couplings[1].mean(axis=1))
        return replace(model.zero_sum(), fields=fields)
