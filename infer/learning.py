"""The loop that fits a model to an alignment's frequencies, with gradients from Gibbs chains."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, PottsModel, meff, progress
from ..core.equilibrium import Equilibrium, random_rows
from ..core.errors import require_at_least, require_memory
from ..core.statistics import agreement, connected_correlations, pair_counts, site_frequencies
from ..engine.streams import stream_keys
from .contract import Inference

if TYPE_CHECKING:
    from ..engine.learning import Moments

Floats = NDArray[np.float32]

_FIRST_ROUND = 50
_RATE_DECAY = 0.6
_FIELD_RATE = 0.1
_CHECK_ROWS = 20_000
_LARGEST_SITE_ERROR = 0.02  # root mean square error of fresh samples' frequencies


@dataclass(frozen=True)
class Schedule:
    """Steps come in rounds of doubling length and falling rate, and the model is the last round's mean.

    The fit ends when a round's mean gradient is below `tolerance`, relative to that of independent sites.
    """

    chains: int
    sweeps: int
    tolerance: float
    max_steps: int

    def __post_init__(self) -> None:
        for name, least in {"chains": 10, "sweeps": 1, "tolerance": 0, "max_steps": 1}.items():
            require_at_least(name, getattr(self, name), least)


def moments(alignment: Alignment, pairs: NDArray[np.int32], penalty: float) -> "Moments":
    """Weighted frequencies with one pseudocount, for a likelihood less `penalty`·‖J‖².

    Missing data would give a pair other margins than its sites have, which no model can match. So each pair
    keeps the correlations of its own rows, on top of the sites' frequencies.
    """
    from ..engine.learning import Moments

    states, pseudocount = len(alignment.alphabet), 1 / (meff(alignment) + 1)
    require_memory(16 * 4 * len(pairs) * states**2, f"a likelihood fit with L = {alignment.length}")
    sites = site_frequencies(alignment, alignment.weights).astype(np.float32)
    counts = pair_counts(alignment, pairs, alignment.weights)
    joint = connected_correlations(counts) + _independent(sites, pairs)
    return Moments(
        (1 - pseudocount) * sites + pseudocount / states,
        pairs,
        (1 - pseudocount) * joint + pseudocount / states**2,
        2 * penalty / (counts.sum(axis=(1, 2)) + 1),
    )


def _independent(sites: Floats, pairs: NDArray[np.int32]) -> Floats:
    return sites[pairs[:, 0], :, None] * sites[pairs[:, 1], None, :]


class _Learner:
    """The parameters, and the chains that follow them."""

    def __init__(self, target: "Moments", schedule: Schedule, seed: int) -> None:
        from ..engine.gibbs import PottsSampler

        self.target, self.schedule, self.seed = target, schedule, seed
        self.fields, self.couplings = np.log(target.sites), np.zeros_like(target.joint)
        self.sampler = PottsSampler(self.fields, target.pairs, self.couplings)
        self.chains = random_rows(self.sampler, schedule.chains, seed, "learning")
        self.damping = 2 / schedule.chains  # frequencies much below this are noise in the chains
        self.steps = 0

    def step(self, rate: float) -> None:
        from ..engine.counting import site_counts
        from ..engine.learning import step_couplings

        count, sites = len(self.chains), self.target.sites
        keys = stream_keys(self.seed, f"learning {self.steps}", count)
        self.sampler.sweep(self.chains, self.schedule.sweeps, keys)
        by_column = np.ascontiguousarray(self.chains.T)
        shortfall = (sites - site_counts(by_column, np.ones(count), sites.shape[1]) / count).astype(np.float32)
        self.fields += step_couplings(self.couplings, self.target, by_column, shortfall, rate, self.damping)
        self.fields += _FIELD_RATE * shortfall / (sites + self.damping)
        self.sampler.set_parameters(self.fields, self.couplings)
        self.steps += 1


def learn(alignment: Alignment, target: "Moments", schedule: Schedule, seed: int) -> Inference:
    learner, independent = _Learner(target, schedule, seed), _independent(target.sites, target.pairs)
    curvature = independent + np.maximum(target.penalties, learner.damping)[:, None, None]

    def size(gradient: Floats) -> float:
        return float(np.sum(np.square(gradient) / curvature, dtype=np.float64)) ** 0.5

    first_gradient = size(target.joint - independent) or 1
    # Collective modes stiffen with the number of neighbours, and limit the rate.
    rate, length = 0.1 * min(1, 25 * alignment.length / max(len(target.pairs), 1)), _FIRST_ROUND
    with progress.task("Maximising the likelihood") as advance:
        while True:
            length = min(length, schedule.max_steps - learner.steps)
            start = learner.couplings.copy()
            field_sum, coupling_sum = np.zeros_like(learner.fields), np.zeros_like(start)
            for _ in range(length):
                learner.step(rate)
                field_sum += learner.fields
                coupling_sum += learner.couplings
                advance(1)
            gradient = size((learner.couplings - start) * curvature / (rate * length)) / first_gradient
            if gradient < schedule.tolerance or learner.steps == schedule.max_steps:
                break
            rate, length = rate * _RATE_DECAY, length * 2
    model = PottsModel(
        alignment.alphabet, field_sum / length, target.pairs, coupling_sum / length, alignment.numbering
    ).zero_sum()
    verdict = _check_fresh_samples(model, target, seed)
    if gradient >= schedule.tolerance:
        verdict["reason"] = f"the gradient was still {gradient:.1%} of the first after {learner.steps} steps"
    return Inference.of(model, converged="reason" not in verdict, steps=learner.steps, gradient=gradient, **verdict)


def _check_fresh_samples(model: PottsModel, target: "Moments", seed: int) -> dict[str, Any]:
    """The training chains can fit the data while the model itself does not, so judge by new ones."""
    equilibrium = Equilibrium.of(model.sampler)
    sample = Alignment(equilibrium.extend(equilibrium.probes, _CHECK_ROWS, 8, seed, "check"), model.alphabet)
    sites = agreement(target.sites, site_frequencies(sample))
    correlations = connected_correlations(pair_counts(sample, model.pairs))
    verdict = {
        "burn_in": equilibrium.burn_in,
        "mixed": equilibrium.mixed,
        "site_frequencies": sites,
        "connected_correlations": agreement(target.joint - _independent(target.sites, target.pairs), correlations),
    }
    if (sites["error"] or 0) > _LARGEST_SITE_ERROR:
        verdict["reason"] = f"fresh samples miss the site frequencies by {sites['error']:.3f}"
    return verdict


def fit_fields(model: PottsModel, frequencies: NDArray[np.float64], seed: int) -> PottsModel:
    """Change only the fields, so that the model has these site frequencies."""
    from ..engine.gibbs import PottsSampler

    sites, count, steps = np.maximum(frequencies, 1e-9).astype(np.float32), 1000, 200
    # Start from the mean-field answer.
    fields, (first, second) = np.log(sites), model.pairs.T
    np.subtract.at(fields, first, np.einsum("pab,pb->pa", model.couplings, sites[second]))
    np.subtract.at(fields, second, np.einsum("pab,pa->pb", model.couplings, sites[first]))
    sampler = PottsSampler(fields, model.pairs, model.couplings)
    chains, late_fields = random_rows(sampler, count, seed, "fields"), []
    with progress.task("Fitting the fields", steps) as advance:
        for step in range(steps):
            sampler.sweep(chains, 1, stream_keys(seed, f"fields {step}", count))
            shortfall = sites - site_frequencies(Alignment(chains, model.alphabet))
            fields = (fields + _FIELD_RATE * shortfall / (sites + 2 / count)).astype(np.float32)
            sampler.set_parameters(fields)
            if step >= steps // 2:
                late_fields.append(fields)
            advance(1)
    return replace(model, fields=np.mean(late_fields, axis=0)).zero_sum()
