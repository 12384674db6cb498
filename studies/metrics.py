"""The metrics that a study can ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core import LatticeProtein, Model, PottsModel, chains_of, thermodynamics
from ..core.partners import random_species
from ..engine.streams import derive_seed, permutation
from ..evaluate import Interface, check_model, design, recovery
from ..evaluate.effects import landscape_agreement
from ..infer import Fit
from ..infer.corrections import apc, entropy, entropy_background
from ..infer.pairing import pair_paralogs
from ..synth import DataSet, typical_rows

_PARALOGS = 8


@dataclass(frozen=True, eq=False)
class Subject:
    """One method's result on one data set. A group of figures is computed once; it is empty if it does not apply."""

    data: DataSet
    fitted: Fit
    seed: int

    @property
    def _model(self) -> PottsModel | None:
        return self.fitted.inference.model

    @property
    def _truth(self) -> Model | None:
        """What made the rows, if the model covers it. A real family's fitted truth did not make it."""
        true, model = self.data.truth.model, self._model
        is_covered = model and model.covers(true.alphabet, true.numbering)
        return true if is_covered and not self.data.record.get("real") else None

    @cached_property
    def recovery(self) -> dict[str, Any]:
        true = self.data.truth.model
        return recovery(self._model, true)["coupled_pairs"] if self._model and isinstance(true, PottsModel) else {}

    @cached_property
    def fidelity(self) -> dict[str, Any]:
        return check_model(self._model, self.fitted.context.alignment, seed=self.seed).to_json() if self._model else {}

    @cached_property
    def landscape(self) -> dict[str, Any]:
        if not (self._model and self._truth):
            return {}
        return landscape_agreement(self._model, self._truth, typical_rows(self._truth, 1000, self.seed))

    @cached_property
    def thermodynamics(self) -> dict[str, Any]:
        if not self._model:
            return {}
        found = thermodynamics(self._model, self._truth, chains=128, max_steps=2048, seed=self.seed)
        return found | ({"kl_per_site": found["kl"]["value"] / self._truth.length} if self._truth else {})

    @cached_property
    def design(self) -> dict[str, Any]:
        if not (self._model and isinstance(self._truth, LatticeProtein)):
            return {}
        return design(self._model, self._truth, count=1000, seed=self.seed).to_json()

    @cached_property
    def interface(self) -> dict[str, Any]:
        truth = self.data.truth
        if not (truth.split and truth.contacts):
            return {}
        found = Interface.of(self.fitted.predict("apc"), truth.split)
        return found.accuracy(truth.contacts, truth.model.numbering) | {"score": found.interaction_score}

    @cached_property
    def pairing(self) -> dict[str, Any]:
        """The method is refitted to a random half of the rows, and matches the others in random species."""
        rows, split = self.fitted.context.alignment, self.data.truth.split
        if not (self._model and split):
            return {}
        known, others = np.array_split(permutation(self.seed, "known pairs", len(rows)), 2)
        species = np.full(len(rows), "known", object)
        species[others] = random_species(len(others), _PARALOGS, self.seed)
        found = pair_paralogs(
            *chains_of(rows, split),
            (species.tolist(), species.tolist()),
            known=[(row, row) for row in known.tolist()],
            method=lambda training: self.fitted.context.refit(training, derive_seed(self.seed, "pairing")),
            rounds=1,
            seed=self.seed,
        )
        return found.accuracy((row, row) for row in range(len(rows)))

    def removed_by(self, correction: Callable[..., np.ndarray]) -> np.ndarray:
        scores = self.fitted.inference.scores
        return (scores - correction(scores, self.fitted.context))[np.triu_indices(len(scores), 1)]


class Metric(NamedTuple):
    """source: a path into a prediction's `Score` or into a `Subject`, or a function of the subject.

    section: the part of the report that it belongs to, if not to the contacts.
    """

    label: str
    source: str | Callable[[Subject], float | None]
    higher_is_better: bool = True
    section: str | None = None

    @property
    def is_of_the_score(self) -> bool:
        """All others are of the fit, which no correction changes."""
        return isinstance(self.source, str) and not hasattr(Subject, self.source.partition(".")[0])

    def of(self, score: dict[str, Any], subject: Subject) -> float | None:
        if not isinstance(self.source, str):
            return self.source(subject)
        group, *keys = self.source.split(".")
        value = score[group] if self.is_of_the_score else getattr(subject, group)
        for key in keys:
            value = (dict(enumerate(value, 1)).get(int(key)) if key.isdigit() else value.get(key)) if value else None
        return None if value is None else float(value)


def _term_correlation(subject: Subject) -> float | None:
    terms = np.array([subject.removed_by(apc), subject.removed_by(entropy)])
    return float(np.corrcoef(terms)[0, 1]) if terms.std(axis=1).all() else None


METRICS = {
    "average_precision": Metric("Average precision", "contacts.average_precision"),
    "precision_L5": Metric("Precision, top L/5", "contacts.precision.L/5"),
    "precision_L2": Metric("Precision, top L/2", "contacts.precision.L/2"),
    "precision_L": Metric("Precision, top L", "contacts.precision.L"),
    "precision_30": Metric("Precision, top 30", "contacts.curve.30"),
    "coupled_average_precision": Metric("Average precision, coupled pairs", "coupled.average_precision"),
    "coupled_precision_L": Metric("Precision, top L, coupled pairs", "coupled.precision.L"),
    "coupling_correlation": Metric("Correlation of J", "recovery.correlation"),
    "coupling_slope": Metric("Slope of J", "recovery.slope"),
    "coupling_error": Metric("RMS error of J", "recovery.error", False),
    "apc_entropy_correlation": Metric("Correlation of the APC and entropy terms", _term_correlation),
    "entropy_alpha": Metric(
        "α of the entropy correction",
        lambda subject: entropy_background(subject.fitted.inference.scores, subject.fitted.context)[0],
    ),
}

_SECTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "Fresh samples: frequencies and correlations": {
        "site_correlation": ("Site frequencies, r", "fidelity.site_frequencies.correlation"),
        "pair_correlation": ("Pair frequencies, r", "fidelity.pair_frequencies.correlation"),
        "covariance_correlation": ("Connected correlations, r", "fidelity.pair_correlations.correlation"),
        "covariance_slope": ("Connected correlations, slope", "fidelity.pair_correlations.slope"),
        "covariance_ceiling": (
            "Connected correlations, r of the halves",
            "fidelity.pair_correlations.ceiling.correlation",
        ),
        "triple_correlation": ("Three-site correlations, r", "fidelity.triple_correlations.correlation"),
    },
    "Fresh samples: distances and mixing": {
        "consensus_distance": ("Differences from the consensus, KS", "fidelity.consensus_distance.distance", False),
        "row_distance": ("Differences between rows, KS", "fidelity.row_distance.distance", False),
        "component_distance": ("First principal component, KS", "fidelity.component_1.distance", False),
        "chains_mixed": ("Share whose chains mix", "fidelity.mixed"),
    },
    "Energies and mutations": {
        "mutation_correlation": ("Single mutants, Spearman", "landscape.mutations.spearman"),
        "energy_correlation": ("Energies, Spearman", "landscape.energies.spearman"),
    },
    "Entropy and divergence": {
        "entropy_per_site": ("Entropy per site", "thermodynamics.entropy_per_site.value"),
        "kl_per_site": ("KL from the truth, per site", "thermodynamics.kl_per_site", False),
        "annealing_converged": ("Share whose annealing converged", "thermodynamics.converged"),
    },
    "Design": {
        "folding_share": ("Share of samples that fold", "design.designed.folding_share"),
        "median_p_nat": ("Median P_nat", "design.designed.p_nat_median"),
        "folding_auc": ("Energy separates folding, AUC", "design.auc"),
    },
    "Partners": {
        "interface_precision": ("Interface, average precision", "interface.average_precision"),
        "interaction_score": ("Interaction score", "interface.score"),
        "pairing_accuracy": ("Share paired correctly", "pairing.correct"),
    },
}
METRICS |= {
    name: Metric(*own)._replace(section=section) for section, group in _SECTIONS.items() for name, own in group.items()
}

ALWAYS = [name for name, metric in METRICS.items() if metric.is_of_the_score]
"""These cost nothing, so they are stored whether or not the spec asks for them."""
