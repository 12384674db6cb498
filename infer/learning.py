"""The loop that fits a model to an alignment's frequencies, with gradients from Gibbs chains."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Alphabet, PottsModel, meff, progress
from ..core.equilibrium import Equilibrium, random_rows
from ..core.errors import require_at_least, require_memory
from ..core.statistics import agreement, connected_correlations, pair_counts, site_frequencies
from ..engine.streams import stream_keys, uniforms
from .checkpoint import Checkpoint
from .contract import Inference

if TYPE_CHECKING:
    from ..engine.learning import Moments

Floats = NDArray[np.float32]

_FIRST_ROUND = 50
_RATE_DECAY = 0.6
_FIELD_RATE = 0.1
_LEAST_EFFECTIVE_SHARE = 0.9  # of a reweighted sample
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
    rate: float = 0.1
    updates: int = 1
    """Steps taken from each sample of the chains. All but the first reweight it, instead of sampling again."""
    keep_start: bool = False
    """Whether the model keeps the data's site frequencies, for its chains to start from."""
    restart_from: Alignment | None = field(default=None, repr=False)
    """Rows without gaps, from which the chains start afresh at each step."""

    def __post_init__(self) -> None:
        for name, least in {
            "chains": 10,
            "sweeps": 1,
            "tolerance": 0,
            "max_steps": 1,
            "rate": 1e-6,
            "updates": 1,
        }.items():
            require_at_least(name, getattr(self, name), least)


def moments(
    alignment: Alignment, pairs: NDArray[np.int32], penalty: float, sizes: NDArray[np.int64] | None = None
) -> "Moments":
    """Weighted frequencies with one pseudocount, for a likelihood less `penalty`·‖J‖².

    The pseudocount is added at each site on its own, as in Mi3; a whole random row would couple all rare letters.
    Missing data would give a pair other margins than its sites have, which no model can match. So each pair
    keeps the correlations of its own rows, on top of the sites' frequencies. `sizes` limits each site's states.
    """
    from ..engine.learning import Moments

    require_at_least("coupling_penalty", penalty, 0)
    states, pseudocount = len(alignment.alphabet), 1 / (meff(alignment) + 1)
    require_memory(16 * 4 * len(pairs) * states**2, f"a likelihood fit with L = {alignment.length}")
    limits = np.full((alignment.length, 1), states) if sizes is None else sizes[:, None]
    uniform = (np.arange(states) < limits) / limits
    sites = ((1 - pseudocount) * site_frequencies(alignment, alignment.weights) + pseudocount * uniform).astype(
        np.float32
    )
    counts = pair_counts(alignment, pairs, alignment.weights)
    joint = (1 - pseudocount) ** 2 * connected_correlations(counts) + _independent(sites, pairs)
    return Moments(sites, pairs, joint, 2 * penalty / (counts.sum(axis=(1, 2)) + 1))


def _independent(sites: Floats, pairs: NDArray[np.int32]) -> Floats:
    return sites[pairs[:, 0], :, None] * sites[pairs[:, 1], None, :]


@dataclass
class _State:
    """All that a checkpoint must hold for a fit to go on as if it had never stopped."""

    fields: Floats
    couplings: Floats
    chains: NDArray[np.uint8]
    field_sum: Floats  # over this round's steps
    coupling_sum: Floats
    round_start: Floats  # the couplings when it began
    steps: int = 0
    round_steps: int = 0
    round_distance: float = 0.0  # the sum of its updates' rates
    rounds: int = 0


class _Learner:
    """The parameters, and the chains that follow them."""

    def __init__(self, target: "Moments", schedule: Schedule, seed: int, saved: dict[str, Any]) -> None:
        from ..engine.gibbs import PottsSampler

        self.target, self.schedule, self.seed = target, schedule, seed
        self.damping = 2 / schedule.chains  # frequencies much below this are noise in the chains
        fields, zeros = np.log(target.sites), np.zeros_like(target.joint)
        self.sampler = PottsSampler(fields, target.pairs, zeros)
        chains = random_rows(self.sampler, schedule.chains, seed, "learning")
        self.state = _State(fields, zeros, chains, np.zeros_like(fields), zeros.copy(), zeros.copy())
        vars(self.state).update({name: value if value.ndim else value.item() for name, value in saved.items()})

    def step(self, rate: float) -> None:
        from ..engine.energies import energies

        state = self.state
        columns = self._sample()
        weights = np.full(len(state.chains), 1 / len(state.chains))
        sampled = [each.copy() for each in (state.fields, state.couplings) if self.schedule.updates > 1]
        self._update(columns, weights, rate)
        for _ in range(self.schedule.updates - 1):
            change = energies(columns, state.fields - sampled[0], self.target.pairs, state.couplings - sampled[1])
            weights = np.exp(change.min() - change)
            weights /= weights.sum()
            if np.square(weights).sum() * len(weights) > 1 / _LEAST_EFFECTIVE_SHARE:
                break
            self._update(columns, weights, rate)
        state.field_sum += state.fields
        state.coupling_sum += state.couplings
        state.steps, state.round_steps = state.steps + 1, state.round_steps + 1

    def _sample(self) -> NDArray[np.uint8]:
        """Move the chains, and return them by column."""
        state, rows, purpose = self.state, self.schedule.restart_from, f"learning {self.state.steps}"
        if rows:
            totals = np.cumsum(rows.weights)
            state.chains = rows.codes[
                np.searchsorted(totals, totals[-1] * uniforms(self.seed, f"{purpose} rows", len(state.chains)))
            ]
        self.sampler.set_parameters(state.fields, state.couplings)
        self.sampler.sweep(state.chains, self.schedule.sweeps, stream_keys(self.seed, purpose, len(state.chains)))
        return np.ascontiguousarray(state.chains.T)

    def _update(self, columns: NDArray[np.uint8], weights: NDArray[np.float64], rate: float) -> None:
        from ..engine.counting import site_counts
        from ..engine.learning import step_couplings

        state, sites = self.state, self.target.sites
        shortfall = (sites - site_counts(columns, weights, sites.shape[1])).astype(np.float32)
        state.fields += step_couplings(state.couplings, self.target, columns, weights, shortfall, rate, self.damping)
        state.fields += _FIELD_RATE * shortfall / (sites + self.damping)
        state.round_distance += rate


def learn(
    alphabet: Alphabet, target: "Moments", schedule: Schedule, seed: int, checkpoint: Path | None = None
) -> Inference:
    saved = Checkpoint(checkpoint, *target, schedule, schedule.restart_from is None, seed)
    learner, independent = _Learner(target, schedule, seed, saved.load()), _independent(target.sites, target.pairs)
    state, curvature = learner.state, independent + np.maximum(target.penalties, learner.damping)[:, None, None]

    def size(gradient: Floats) -> float:
        return float(np.sum(np.square(gradient) / curvature, dtype=np.float64)) ** 0.5

    first_gradient = size(target.joint - independent) or 1
    # Collective modes stiffen with the number of neighbours, and limit the rate.
    first_rate = schedule.rate * min(1, 25 * len(target.sites) / max(len(target.pairs), 1))
    with progress.task("Maximising the likelihood") as advance:
        while True:
            while state.round_steps < _FIRST_ROUND * 2**state.rounds and state.steps < schedule.max_steps:
                learner.step(first_rate * _RATE_DECAY**state.rounds)
                saved.save_if_due(lambda: vars(state))
                advance(1)
            gradient = size((state.couplings - state.round_start) * curvature / state.round_distance) / first_gradient
            if gradient < schedule.tolerance or state.steps == schedule.max_steps:
                break
            state.field_sum[:], state.coupling_sum[:], state.round_start[:] = 0, 0, state.couplings
            state.round_steps, state.round_distance, state.rounds = 0, 0.0, state.rounds + 1
    count = state.round_steps
    model = PottsModel(alphabet, state.field_sum / count, target.pairs, state.coupling_sum / count).zero_sum()
    if schedule.keep_start:
        model.measured["start"] = target.sites
    verdict = _check_fresh_samples(model, target, seed)
    if gradient >= schedule.tolerance:
        verdict["reason"] = f"the gradient was still {gradient:.1%} of the first after {state.steps} steps"
    return Inference.of(model, converged="reason" not in verdict, steps=state.steps, gradient=gradient, **verdict)


def _check_fresh_samples(model: PottsModel, target: "Moments", seed: int) -> dict[str, Any]:
    """The training chains can fit the data while the model itself does not, so judge by new ones."""
    equilibrium = Equilibrium.of(model)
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
    fields = model.with_mean_fields(sites).fields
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
