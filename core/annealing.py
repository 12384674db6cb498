"""ln Z, entropy and KL divergence, by annealed importance sampling (Neal 2001, Stat Comput 11:125).

Chains start from independent sites, whose Z is known, and the model is switched on in small steps. Each chain's
weight makes up for its lag behind equilibrium, so the mean weight is Z.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.sampler import Sampler
from ..engine.streams import derive_seed, resolve_seed, stream_keys
from . import progress
from .alignment import Alignment
from .equilibrium import Equilibrium, random_rows
from .errors import require_at_least
from .lattice import LatticeProtein
from .model import PottsModel
from .statistics import site_frequencies
from .truth import Model

Doubles = NDArray[np.float64]

_FIRST_STEPS = 32
_SNAPSHOTS = 8
_LEAST_EFFECTIVE_SHARE = 0.3


class Estimate(NamedTuple):
    """In nats, with its standard error."""

    value: float
    error: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ± {self.error:.3f}"


@dataclass(frozen=True, eq=False)
class Annealing:
    """rows: (snapshots, chains, L), which with their chains' weights are a sample of the model.

    converged: the weights are even enough to trust the errors, and a shorter run gave the same ln Z.
    """

    model: Model
    log_weights: Doubles
    rows: NDArray[np.uint8]
    steps: int
    converged: bool = False

    @property
    def effective_share(self) -> float:
        """How many equal chains the weighted ones are worth, as a share of their number."""
        weights = np.exp(self.log_weights - self.log_weights.max())
        return float(weights.mean() ** 2 / np.square(weights).mean())

    @property
    def log_z(self) -> Estimate:
        return self._log_z_plus(np.zeros(len(self.log_weights)))

    @property
    def entropy(self) -> Estimate:
        """ln Z + ⟨E⟩."""
        return self._log_z_plus(self._mean_energies(self.model))

    def divergence_to(self, other: "Annealing") -> Estimate:
        """KL(this model ‖ the other) = ⟨E_other − E⟩ + ln Z_other − ln Z, for the same letters and columns."""
        own = self._log_z_plus(self._mean_energies(self.model) - self._mean_energies(other.model))
        return Estimate(other.log_z.value - own.value, math.hypot(own.error, other.log_z.error))

    def _mean_energies(self, model: Model) -> Doubles:
        return model.energies(np.concatenate(self.rows)).reshape(self.rows.shape[:2]).mean(axis=0)

    def _log_z_plus(self, values: Doubles) -> Estimate:
        """ln Z plus the weighted mean of one value for each chain. The error is the jackknife's, over chains."""
        count, top = len(values), self.log_weights.max()
        weights = np.exp(self.log_weights - top) + 1e-12  # so that no chain's removal leaves nothing
        total, weighted = weights.sum(), weights @ values
        without_each = np.log(total - weights) + (weighted - weights * values) / (total - weights)
        return Estimate(
            float(top + np.log(total / count) + weighted / total), float(without_each.std() * (count - 1) ** 0.5)
        )


def anneal(model: Model, *, chains: int = 256, max_steps: int = 8192, seed: int | None = None) -> Annealing:
    """Anneal ever more slowly, at one sweep a step, until two runs agree or `max_steps` is reached."""
    require_at_least("the number of chains", chains, 16)
    require_at_least("max_steps", max_steps, 2 * _FIRST_STEPS)
    seed, path = resolve_seed(seed), _lattice_path(model) if isinstance(model, LatticeProtein) else _potts_path(model)
    run = _run(model, path, chains, _FIRST_STEPS, seed)
    while run.steps < max_steps:
        # The variance of the log weights falls as 1 / steps.
        steps = min(max_steps, int(run.steps * np.clip(2 * run.log_weights.var(), 2, 16)))
        before, run = run.log_z, _run(model, path, chains, steps, seed)
        agrees = abs(run.log_z.value - before.value) <= 3 * math.hypot(run.log_z.error, before.error) + 1e-4
        if agrees and run.effective_share >= _LEAST_EFFECTIVE_SHARE:
            return replace(run, converged=True)
    return run


def thermodynamics(
    model: Model, truth: Model | None = None, *, seed: int | None = None, **effort: int
) -> dict[str, Any]:
    """ln Z and the entropy; with a `truth`, also its entropy and KL(truth ‖ model), on the truth's letters and columns.

    effort: `chains` and `max_steps` of `anneal`.
    """
    seed = resolve_seed(seed)
    if truth and isinstance(model, PottsModel):
        model = model.comparable_to(truth.alphabet, truth.numbering)
    runs = [anneal(each, seed=derive_seed(seed, k), **effort) for k, each in enumerate((model, truth)) if each]
    entropy = runs[0].entropy
    estimates = {
        "log_z": runs[0].log_z,
        "entropy": entropy,
        "entropy_per_site": Estimate(entropy.value / model.length, entropy.error / model.length),
    }
    if truth:
        estimates |= {"true_entropy": runs[1].entropy, "kl": runs[1].divergence_to(runs[0])}
    verdict = {"converged": all(run.converged for run in runs), "steps": max(run.steps for run in runs), "seed": seed}
    return {name: own._asdict() for name, own in estimates.items()} | verdict


class _Path(NamedTuple):
    """At the share t of the way, the energy is t·E − (1 − t)·Σ ln start."""

    start: Doubles  # (L, q) frequencies
    sampler_at: Callable[[float], Sampler]
    shares: Callable[[Doubles], Doubles]  # from even steps between 0 and 1


def _potts_path(model: PottsModel) -> _Path:
    """From about the model's own site frequencies, which is much nearer than uniform letters."""
    from ..engine.gibbs import PottsSampler

    seen = site_frequencies(Alignment(Equilibrium.of(model, 16).probes, model.alphabet))
    # Letters that the pilot never saw need a share too, but not those that the model forbids.
    logits = model.fields + model.mean_fields(seen)
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -60))
    start = 0.9 * seen + 0.1 * odds / odds.sum(axis=1, keepdims=True)
    sampler = PottsSampler(model.fields, model.pairs, model.couplings)

    def sampler_at(share: float) -> Sampler:
        sampler.temper(share * model.fields + (1 - share) * np.log(start), share)
        return sampler

    return _Path(start, sampler_at, lambda even: even)


def _lattice_path(model: LatticeProtein) -> _Path:
    """Sequences fold at β near 1, and little changes per unit of β beyond, so the steps grow geometrically."""
    from ..engine.lattice import LatticeSampler

    start, span = np.full((model.length, len(model.alphabet)), 1 / len(model.alphabet)), 1 + model.beta
    return _Path(
        start,
        lambda share: LatticeSampler(model.landscape._replace(beta=share * model.beta)),
        lambda even: np.expm1(even * np.log1p(span)) / span,
    )


def _run(model: Model, path: _Path, chains: int, steps: int, seed: int) -> Annealing:
    shares, sites, log_start = path.shares(np.linspace(0, 1, steps + 1)), np.arange(model.length), np.log(path.start)
    rows = random_rows(path.sampler_at(1), chains, seed, f"annealing {steps}", path.start)
    log_weights, snapshots = np.zeros(chains), []
    with progress.task(f"Annealing in {steps} steps", steps) as advance:
        for step, (share, increase) in enumerate(zip(shares[1:], np.diff(shares), strict=True)):
            log_weights -= increase * (model.energies(rows) + log_start[sites, rows].sum(axis=1))
            path.sampler_at(float(share)).sweep(rows, 1, stream_keys(seed, f"annealing {steps} {step}", chains))
            advance(1)
    for snapshot in range(_SNAPSHOTS):
        path.sampler_at(1).sweep(rows, 2, stream_keys(seed, f"annealed {steps} {snapshot}", chains))
        snapshots.append(rows.copy())
    return Annealing(model, log_weights, np.array(snapshots), steps)
