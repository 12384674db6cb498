"""The loop that fits a model to an alignment's frequencies, with gradients from Gibbs chains."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Alphabet, PottsModel, meff, progress
from ..core.devices import device_backend
from ..core.equilibrium import Equilibrium, random_rows
from ..core.errors import require_at_least, require_memory
from ..core.statistics import agreement, connected_correlations, pair_counts, site_frequencies
from ..engine.backend import Device, Moments, Rates, Workspace
from ..engine.streams import stream_keys, weighted
from .checkpoint import Checkpoint
from .contract import Inference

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
    device: Device = "cpu"
    keep_start: bool = False
    """Whether the model keeps the data's site frequencies, for its chains to start from."""
    restart_from: Alignment | None = field(default=None, repr=False)
    """Rows without gaps, from which the chains start afresh at each step."""

    def __post_init__(self) -> None:
        limits = {"chains": 10, "sweeps": 1, "tolerance": 0, "max_steps": 1, "rate": 1e-6, "updates": 1}
        for name, least in limits.items():
            require_at_least(name, getattr(self, name), least)


def moments(
    alignment: Alignment, pairs: NDArray[np.int32], penalty: float, sizes: NDArray[np.int64] | None = None
) -> Moments:
    """Weighted frequencies with one pseudocount, for a likelihood less `penalty`·‖J‖².

    The pseudocount is added at each site on its own, as in Mi3; a whole random row would couple all rare letters.
    Missing data would give a pair other margins than its sites have, which no model can match. So each pair
    keeps the correlations of its own rows, on top of the sites' frequencies. `sizes` limits each site's states.
    """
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
class _Round:
    """With the workspace's arrays, all that a checkpoint must hold for a fit to go on as if it had never stopped."""

    start: Floats  # the couplings when it began
    number: int = 0
    first_step: int = 0
    steps: int = 0
    distance: float = 0.0  # the sum of its updates' rates


def _step(workspace: Workspace, schedule: Schedule, rates: Rates, seed: int, number: int) -> int:
    """Move the chains, and update the parameters from them. Returns the number of updates."""
    rows, count = schedule.restart_from, schedule.chains
    start = rows.codes[weighted(seed, f"learning {number} rows", count, rows.weights)] if rows else None
    workspace.sweep(schedule.sweeps, stream_keys(seed, f"learning {number}", count), start)
    sampled = workspace.energies() if schedule.updates > 1 else 0
    workspace.update(np.full(count, 1 / count), rates)
    for made in range(1, schedule.updates):
        change = workspace.energies() - sampled
        weights = np.exp(change.min() - change)
        weights /= weights.sum()
        if np.square(weights).sum() * count > 1 / _LEAST_EFFECTIVE_SHARE:
            return made
        workspace.update(weights, rates)
    return schedule.updates


def _resume(
    model: PottsModel, target: Moments, schedule: Schedule, seed: int, saved: dict[str, Any]
) -> tuple[Workspace, _Round]:
    """From a checkpoint, or else from the model, which has the target's pairs or none."""
    couplings = model.couplings.copy() if len(model.pairs) else np.zeros_like(target.joint)
    arrays = {
        "fields": model.fields.copy(),
        "couplings": couplings,
        "chains": random_rows(model.sampler, schedule.chains, seed, "learning"),
        "field_sum": np.zeros_like(target.sites),
        "coupling_sum": np.zeros_like(target.joint),
    }
    workspace = device_backend(schedule.device).workspace(
        target, {name: saved.pop(name, own) for name, own in arrays.items()}
    )
    counters = {name: value.item() for name, value in saved.items() if name != "start"}
    return workspace, _Round(saved.get("start", couplings.copy()), **counters)


def learn(
    start: Alphabet | PottsModel, target: Moments, schedule: Schedule, seed: int, checkpoint: Path | None = None
) -> Inference:
    """start: a model in the zero-sum gauge, or an alphabet for independent sites."""
    start = start if isinstance(start, PottsModel) else PottsModel(start, np.log(target.sites))
    alphabet, saved = start.alphabet, Checkpoint(checkpoint, *target, schedule, schedule.restart_from is None, seed)
    workspace, now = _resume(start, target, schedule, seed, saved.load())
    damping = 2 / schedule.chains  # frequencies much below this are noise in the chains
    independent = _independent(target.sites, target.pairs)
    curvature = independent + np.maximum(target.penalties, damping)[:, None, None]

    def size(gradient: Floats) -> float:
        return float(np.sum(np.square(gradient) / curvature, dtype=np.float64)) ** 0.5

    first_gradient = size(target.joint - independent) or 1
    # Collective modes stiffen with the number of neighbours, and limit the rate.
    first_rate = schedule.rate * min(1, 25 * len(target.sites) / max(len(target.pairs), 1))
    with progress.task("Maximising the likelihood") as advance:
        while True:
            rates = Rates(first_rate * _RATE_DECAY**now.number, _FIELD_RATE, damping)
            while now.steps < min(_FIRST_ROUND * 2**now.number, schedule.max_steps - now.first_step):
                now.distance += rates.couplings * _step(workspace, schedule, rates, seed, now.first_step + now.steps)
                workspace.add_to_sums(restart=now.steps == 0)
                now.steps += 1
                saved.save_if_due(lambda now=now: workspace.arrays() | vars(now))
                advance(1)
            arrays, steps = workspace.arrays(), now.first_step + now.steps
            gradient = size((arrays["couplings"] - now.start) * curvature / now.distance) / first_gradient
            if gradient < schedule.tolerance or steps == schedule.max_steps:
                break
            now = _Round(arrays["couplings"].copy(), now.number + 1, steps)
    model = PottsModel(
        alphabet, arrays["field_sum"] / now.steps, target.pairs, arrays["coupling_sum"] / now.steps
    ).zero_sum()
    if schedule.keep_start:
        model.measured["start"] = target.sites
    verdict = _check_fresh_samples(model, target, seed)
    if gradient >= schedule.tolerance:
        verdict["reason"] = f"the gradient was still {gradient:.1%} of the first after {steps} steps"
    return Inference.of(model, converged="reason" not in verdict, steps=steps, gradient=gradient, **verdict)


def _check_fresh_samples(model: PottsModel, target: Moments, seed: int) -> dict[str, Any]:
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
