"""How well fresh samples of a model reproduce an alignment, beside how well its two halves reproduce each other."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Model, PottsbenchError, PottsModel, progress, statistics
from ..core.equilibrium import CHAINS
from ..engine import streams
from ..synth import sample

Doubles = NDArray[np.float64]

MOMENTS = {
    "site_frequencies": "Site frequencies",
    "pair_frequencies": "Pair frequencies",
    "pair_correlations": "Connected correlations",
    "triple_correlations": "Three-site correlations",
}
DISTRIBUTIONS = {
    "consensus_distance": "Differences from the consensus",
    "row_distance": "Differences between rows",
    "energy": "Energy",
    "component_1": "First principal component",
    "component_2": "Second principal component",
}

SAMPLES = 20_000
_MOST_PAIRS = 20_000
_TRIPLES = 500
_ROW_PAIRS = 100_000
_LEAST_ROWS = 4


@dataclass(frozen=True, eq=False)
class Summary:
    """One alignment's `MOMENTS`; and for each of the `DISTRIBUTIONS`, values and their weights."""

    moments: dict[str, NDArray[np.floating]]
    distributions: dict[str, tuple[Doubles, Doubles]]


@dataclass(frozen=True, eq=False)
class Fidelity:
    """sweeps: how long chains took to forget their past, or were run. mixed: None if that was set, not measured.

    ceiling: the `comparison` of one random half of the alignment with the other.
    """

    samples: Alignment
    sweeps: int
    mixed: bool | None
    of_data: Summary
    of_samples: Summary
    ceiling: dict[str, dict[str, float | None]]
    seed: int

    @cached_property
    def comparison(self) -> dict[str, dict[str, float | None]]:
        """r, slope and error for each moment; means and the Kolmogorov–Smirnov distance for each distribution."""
        return _compare(self.of_data, self.of_samples)

    def to_json(self) -> dict[str, Any]:
        figures = {name: own | {"ceiling": self.ceiling[name]} for name, own in self.comparison.items()}
        return {
            "samples": len(self.samples),
            "mixing_sweeps": self.sweeps,
            "mixed": self.mixed,
            "seed": self.seed,
            **figures,
        }


def check_model(
    model: Model, alignment: Alignment, *, samples: int = SAMPLES, sweeps: int | None = None, seed: int | None = None
) -> Fidelity:
    """Sample the model afresh, and compare with the weighted alignment. Real gaps are copied if they are no state."""
    seed, data = streams.resolve_seed(seed), alignment.under(model.alphabet, model.numbering)
    if min(np.count_nonzero(data.weights), samples) < _LEAST_ROWS:
        raise PottsbenchError(f"a model is checked on at least {_LEAST_ROWS} rows and as many samples")
    data = replace(data, given_weights=data.weights).select_rows(data.weights > 0)
    drawn = sample(model, samples, sweeps=sweeps, chains=CHAINS, seed=seed)
    if not model.alphabet.has_gap_state:
        drawn = drawn.with_gaps(data.select_rows(streams.weighted(seed, "gaps", samples, data.weights)))
    fresh = replace(drawn.alignment, given_weights=np.ones(samples))
    order = streams.permutation(seed, "halves", len(data))
    with progress.task("Comparing statistics"):
        summarise = _Summariser(model, data, seed)
        ceiling = _compare(*(summarise(data.select_rows(order[half::2])) for half in (0, 1)))
        return Fidelity(
            fresh, drawn.record["sweeps"], drawn.record["mixed"], summarise(data), summarise(fresh), ceiling, seed
        )


class _Summariser:
    """Takes every alignment's statistics at the same pairs and triples, and along the data's own axes."""

    def __init__(self, model: Model, data: Alignment, seed: int) -> None:
        self._model, self._seed = model, seed
        pairs = statistics.all_pairs(data.length)
        self._pairs = pairs[np.sort(streams.permutation(seed, "pairs", len(pairs))[:_MOST_PAIRS])]
        triples = np.sort(streams.integers(seed, "triples", 3 * _TRIPLES, data.length).reshape(-1, 3))
        self._triples = np.unique(triples[(np.diff(triples) > 0).all(axis=1)], axis=0)
        self._consensus = statistics.site_counts(data, data.weights).argmax(axis=1)
        self._centre, self._axes = _principal_axes(data)

    def __call__(self, rows: Alignment) -> Summary:
        weights, counts = rows.weights, statistics.pair_counts(rows, self._pairs, rows.weights)
        moments = (
            statistics.site_frequencies(rows, weights),
            counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), np.finfo(np.float32).tiny),
            statistics.connected_correlations(counts),
            statistics.triple_correlations(rows, self._triples, weights),
        )
        one, other = (streams.weighted(self._seed, end, _ROW_PAIRS, weights) for end in ("one", "other"))
        between = (rows.codes[one] != rows.codes[other]).sum(axis=1)[one != other]
        has_energy = isinstance(self._model, PottsModel) | ~rows.gaps.any(axis=1)
        distributions = (
            ((rows.codes != self._consensus).sum(axis=1), weights),
            (between, np.ones(len(between))),
            (self._model.energies(rows.codes[has_energy]), weights[has_energy]),
            *((along, weights) for along in (statistics.one_hot(rows) @ self._axes - self._centre @ self._axes).T),
        )
        return Summary(dict(zip(MOMENTS, moments, strict=True)), dict(zip(DISTRIBUTIONS, distributions, strict=True)))


def _principal_axes(data: Alignment) -> tuple[Doubles, Doubles]:
    """The weighted one-hot rows' mean and first two axes, by subspace iteration. Missing data takes no part."""
    ones, shares = statistics.one_hot(data), data.weights / data.weights.sum()
    is_letter = np.tile(np.arange(data.alphabet.gap + 1) < len(data.alphabet), data.length)
    mean = shares @ ones * is_letter
    axes = np.random.default_rng(0).normal(size=(len(mean), 12)) * is_letter[:, None]
    for _ in range(30):
        axes = np.linalg.qr(axes)[0]
        axes = ones.T @ (shares[:, None] * (ones @ axes - mean @ axes)) * is_letter[:, None]
    return mean, np.linalg.svd(axes, full_matrices=False)[0][:, :2]


def _compare(reference: Summary, other: Summary) -> dict[str, dict[str, float | None]]:
    figures = {name: statistics.agreement(own, other.moments[name]) for name, own in reference.moments.items()}
    for name, (values, weights) in reference.distributions.items():
        others, other_weights = other.distributions[name]
        if len(values) and len(others):
            places = np.unique(np.append(values, others), return_inverse=True)[1]
            steps = np.bincount(places, np.append(weights / weights.sum(), -other_weights / other_weights.sum()))
            means = np.average(values, weights=weights), np.average(others, weights=other_weights)
            found = map(float, (*means, np.abs(np.cumsum(steps)).max()))
        else:
            found = [None] * 3
        figures[name] = dict(zip(("data_mean", "mean", "distance"), found, strict=True))
    return figures
