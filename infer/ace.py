"""The adaptive cluster expansion of Cocco and Monasson, for Potts models as in Barton et al. (2016)."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, PottsModel, meff, progress
from ..core.alphabet import class_alphabet
from ..core.equilibrium import random_rows
from ..core.errors import require_at_least, require_positive
from ..core.model import ABSENT_FIELD
from ..core.statistics import pair_counts, site_frequencies
from ..engine.backend import Moments
from ..engine.streams import stream_keys
from .checkpoint import Checkpoint
from .contract import Inference, Mask, pairs_of
from .learning import Schedule, learn, moments
from .reduction import Reduction

if TYPE_CHECKING:
    from ..engine.clusters import Penalty

Doubles = NDArray[np.float64]
Sites = tuple[int, ...]

_THRESHOLD_STEP = 1.25
_CHAINS = 2000
_REFINEMENT = Schedule(_CHAINS, sweeps=2, tolerance=0.015, max_steps=3150)


def ace(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
    coupling_penalty: float = 1.0,
    zero_sum_penalty: bool = False,
    least_frequency: float = 0.05,
    entropy_share: float | None = None,
    tolerance: float = 1.0,
    max_work: float = 1e7,
    max_sequences: int = 50_000,
    refine: bool = True,
) -> Inference:
    """Adaptive cluster expansion: sums exact fits of the small groups of sites that add most to the entropy.

    The penalty is on J with each site's commonest state at 0, as in ACE, unless it is `zero_sum_penalty`.
    Letters rarer than `least_frequency` are pooled, or else those beyond `entropy_share` of a site's entropy.
    The threshold falls until three errors, in units of the data's sampling error, are within `tolerance`. No
    cluster has more than `max_sequences` sequences, and all together have at most about `max_work`. If that
    ends the search, the model with the smallest errors is returned, or with `refine` goes on by Boltzmann learning
    on the pooled states, as in ACE's `qls`.
    """
    from ..engine.clusters import Penalty

    require_positive("coupling_penalty", coupling_penalty)
    require_at_least("max_work", max_work, 1)
    if entropy_share is None:
        reduction = Reduction.by_frequency(alignment, least_frequency)
    else:
        reduction = Reduction.by_entropy(alignment, entropy_share)
    reduced, pairs = reduction.apply(alignment), pairs_of(alignment, mask)
    target = moments(reduced, pairs, coupling_penalty, reduction.sizes)
    limits = Limits(tolerance, max_work, max_sequences)
    penalty = Penalty(coupling_penalty / (meff(alignment) + 1), zero_sum_penalty)
    model, verdict = expand(target, reduction.sizes, meff(alignment), penalty, limits, seed, checkpoint)
    if refine and not verdict["converged"]:
        refined = learn(model.zero_sum(), target, _REFINEMENT, seed)
        model, verdict = refined.model or model, refined.diagnostics | {"expansion": verdict}
    return Inference(reduction.scores(model), reduction.expand(model), verdict)


class Limits(NamedTuple):
    tolerance: float
    max_work: float
    max_sequences: int


def expand(
    target: Moments,
    sizes: NDArray[np.int64],
    rows: float,
    penalty: "Penalty",
    limits: Limits,
    seed: int,
    checkpoint: Path | None = None,
) -> tuple[PottsModel, dict[str, Any]]:
    """Fit frequencies that come from `rows` sequences, where site i has `sizes[i]` states, the commonest first."""
    exists = np.arange(target.sites.shape[1]) < sizes[:, None]
    template = PottsModel(
        class_alphabet(exists.shape[1]), np.where(exists, 0, ABSENT_FIELD), target.pairs, 0 * target.joint
    )
    flat = np.concatenate([target.sites.ravel(), target.joint.ravel()], dtype=np.float64)
    expansion = _Expansion(template, sizes, flat, penalty, limits.max_sequences)
    saved = Checkpoint(checkpoint, flat, target.pairs, penalty, limits, seed)
    if state := saved.load():
        expansion.restore(state)
    judge = _Judge(template, target, exists, rows, penalty, seed)
    best, verdict, checked, threshold = template, {}, 0, 1.0
    with progress.task("Expanding clusters") as advance:
        while threshold > 1e-10 and (selected := expansion.select(threshold, limits.max_work)):
            # Sampling costs more than a few more clusters do, so wait until the model has grown.
            if len(selected) > 1.15 * checked or (threshold / _THRESHOLD_STEP <= 1e-10 and len(selected) > checked):
                model, checked = expansion.model(selected), len(selected)
                errors = judge.errors(model, limits.tolerance)
                if not verdict or max(errors) < max(verdict["errors"]):
                    sizes_used = {"clusters": len(selected), "largest_cluster": len(selected[-1])}
                    best, verdict = model, {"errors": errors, "threshold": threshold, **sizes_used}
                if max(errors) <= limits.tolerance:
                    return best, {"converged": True, **verdict}
            threshold /= _THRESHOLD_STEP
            saved.save_if_due(expansion.state)
            advance(1)
    reason = f"its largest error was {max(verdict['errors']):.3g} when it reached its limits"
    return best, {"converged": False, "reason": reason, **verdict}


class _Judge:
    """ACE's three errors: of site frequencies, of connected correlations, and the worst single one."""

    def __init__(
        self,
        template: PottsModel,
        target: Moments,
        exists: NDArray[np.bool_],
        rows: float,
        penalty: "Penalty",
        seed: int,
    ) -> None:
        self._target, self._exists, self._rows, self._penalty, self._seed = target, exists, rows, penalty, seed
        self._start = random_rows(template.sampler, _CHAINS, seed, "ace", target.sites)
        self._chains, self._sweeps = self._start, 0

    def errors(self, model: PottsModel, tolerance: float) -> list[float]:
        """From a few chains' worth first, and from many only if the verdict is then unclear."""
        self._chains = self._start.copy()  # afresh, or a bad model's mode would trap them under a good one
        self._draw(model, 5)
        errors = self._errors(model, self._draw(model, 2))
        noise = (self._rows / (2 * _CHAINS)) ** 0.5
        if max(errors) > tolerance + 4 * noise:
            return errors
        return self._errors(model, self._draw(model, min(math.ceil(30 * self._rows / _CHAINS), 200) + 2))

    def _draw(self, model: PottsModel, times: int) -> Alignment:
        samples = []
        for _ in range(times):
            model.sampler.sweep(self._chains, 3, stream_keys(self._seed, f"ace {self._sweeps}", _CHAINS))
            samples.append(self._chains.copy())
            self._sweeps += 1
        return Alignment(np.concatenate(samples), model.alphabet)

    def _errors(self, model: PottsModel, sample: Alignment) -> list[float]:
        target, rows, (first, second) = self._target, self._rows, model.pairs.T
        sites, joint = site_frequencies(sample), pair_counts(sample, model.pairs) / len(sample)

        def deviation(frequency: Any) -> Any:
            floored = np.clip(frequency, 1 / (rows + 2), 1 - 1 / (rows + 2))
            return np.sqrt(floored * (1 - floored) / rows)

        def product(left: Any, right: Any) -> Any:
            return left[first, :, None] * right[second, None, :]

        couplings, weights = model.couplings, self._exists / self._exists.sum(axis=1, keepdims=True)
        if self._penalty.zero_sum:
            couplings = couplings - np.einsum("pab,pb->pa", couplings, weights[second])[:, :, None]
            couplings -= np.einsum("pab,pa->pb", couplings, weights[first])[:, None, :]
        missed = target.joint - joint - 2 * self._penalty.strength * couplings
        spread = deviation(target.sites)
        free = self._exists & (np.arange(self._exists.shape[1]) > 0)
        of_sites, both = ((target.sites - sites) / spread)[free], product(free, free)
        connected = missed - product(target.sites, target.sites) + product(sites, sites)
        connected /= deviation(target.joint) + product(target.sites, spread) + product(spread, target.sites)
        # As in ACE, states that the data has not seen do not count in the worst error.
        seen = [free & (target.sites * rows >= 1), both & (target.joint * rows >= 1)]
        z_scores = ((target.sites - sites) / spread)[seen[0]], (missed / deviation(target.joint))[seen[1]]
        worst = np.abs(np.concatenate(z_scores)).max(initial=0)
        root_mean_squares = [float(np.sqrt(np.sum(z**2) / max(z.size, 1))) for z in (of_sites, connected[both])]
        return [*root_mean_squares, float(worst / (2 * math.log(max(both.sum(), 2))) ** 0.25)]


class _Cluster(NamedTuple):
    """What a set of sites adds to all its subsets: to the entropy, and to the parameters at `places`."""

    entropy: float
    places: NDArray[np.int64]
    parameters: Doubles


class _Expansion:
    """The clusters computed so far. Parameters and moments are flat: all fields, then all couplings."""

    def __init__(
        self, template: PottsModel, sizes: NDArray[np.int64], target: Doubles, penalty: "Penalty", max_sequences: int
    ) -> None:
        self._template, self._sizes, self._target, self._penalty = template, sizes, target, penalty
        self._max_sequences = max_sequences
        self._pair_of = template.pair_matrix(np.arange(len(template.pairs)))
        self._known = np.zeros_like(target)
        self.clusters: dict[Sites, _Cluster] = {}
        self.work = 0

    def _cluster(self, sites: Sites) -> _Cluster:
        from ..engine.clusters import solve

        if sites not in self.clusters:
            entropy = 0.0
            for size in range(1, len(sites)):
                for subset in itertools.combinations(sites, size):
                    part = self.clusters[subset]
                    entropy += part.entropy
                    self._known[part.places] += part.parameters
            states = len(self._template.alphabet)
            total, places, change = solve(
                self._sizes, np.array(sites), self._pair_of, states, self._target, self._penalty, self._known
            )
            self.clusters[sites] = _Cluster(total - entropy, places, change)
            self.work += self._sequences(sites)
        return self.clusters[sites]

    def _sequences(self, sites: Sites) -> int:
        return math.prod(self._sizes[list(sites)].tolist())

    def select(self, threshold: float, max_work: float) -> list[Sites] | None:
        """The significant clusters, or None if finding them takes too much work."""
        selected = [(site,) for site in range(len(self._sizes))]
        for sites in selected:
            self._cluster(sites)
        candidates = list(map(tuple, self._template.pairs.tolist()))
        while candidates:
            significant = []
            for sites in candidates:
                if self.work > max_work and len(sites) > 2:
                    return None
                if abs(self._cluster(sites).entropy) > threshold:
                    significant.append(sites)
            selected += significant
            candidates = [
                sites
                for sites in _supersets(significant)
                if sites in self.clusters or self._sequences(sites) <= self._max_sequences
            ]
        return selected

    def model(self, selected: list[Sites]) -> PottsModel:
        parts = [self.clusters[sites] for sites in selected]
        places, values = (np.concatenate([part[k] for part in parts]) for k in (1, 2))
        fields, couplings = np.split(np.bincount(places, values, len(self._target)), [self._template.fields.size])
        template = self._template
        return PottsModel(
            template.alphabet,
            template.fields + fields.reshape(template.fields.shape),
            template.pairs,
            couplings.reshape(template.couplings.shape),
            template.numbering,
        )

    def state(self) -> dict[str, Any]:
        parts = self.clusters.values()
        return {
            "orders": [len(sites) for sites in self.clusters],
            "sites": [site for sites in self.clusters for site in sites],
            "entropies": [part.entropy for part in parts],
            "lengths": [len(part.places) for part in parts],
            "places": np.concatenate([part.places for part in parts]),
            "parameters": np.concatenate([part.parameters for part in parts]),
        }

    def restore(self, state: dict[str, Any]) -> None:
        sites = np.split(state["sites"], np.cumsum(state["orders"])[:-1])
        arrays = (np.split(state[name], np.cumsum(state["lengths"])[:-1]) for name in ("places", "parameters"))
        for own, *parts in zip(sites, state["entropies"].tolist(), *arrays, strict=True):
            self.clusters[tuple(own.tolist())] = _Cluster(*parts)
        self.work = sum(map(self._sequences, self.clusters))


def _supersets(clusters: list[Sites]) -> Iterator[Sites]:
    """The sets with one more site, all of whose subsets of this size are among the sorted `clusters`."""
    known, endings = set(clusters), defaultdict(list)
    for sites in clusters:
        endings[sites[:-1]].append(sites[-1])
    for stem, lasts in endings.items():
        for ends in itertools.combinations(lasts, 2):
            if all(stem[:k] + stem[k + 1 :] + ends in known for k in range(len(stem))):
                yield stem + ends
