"""The main job: fit a truth to a family, simulate from it, and measure each source of noise."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..core import (
    Alignment,
    ContactList,
    PottsModel,
    Structure,
    Tree,
    Truth,
    describe,
    progress,
    thermodynamics,
    write_model,
)
from ..core.contacts import CONTACT_CUTOFF, MIN_SEPARATION
from ..core.equilibrium import CHAINS
from ..core.errors import require_at_least
from ..core.io import newick
from ..core.io.files import PathLike, staged_folder, write_json, write_text
from ..core.io.models import TRUTH_FILE
from ..core.statistics import connected_correlations, pair_counts, site_frequencies
from ..core.version import CREATOR
from ..engine.streams import derive_seed, permutation, resolve_seed
from ..evaluate import Results, render_report, score
from ..evaluate.effects import landscape_agreement
from ..evaluate.labels import CONDITIONS
from ..evaluate.results import FORMAT_VERSION
from ..evaluate.scoring import scored_pairs
from ..infer import Correction, Method, fit
from ..infer.registry import Plugin, PluginError
from ..synth import (
    DataSet,
    Neff,
    Scenario,
    UnreachableError,
    binary_tree,
    dataset,
    evolve,
    fitted_truth,
    replicate_seed,
    sample,
    star_tree,
    typical_rows,
)
from ..synth.evolution import SPACING
from ..synth.fitted import MASK_CUTOFF

_logger = logging.getLogger(__name__)

REPORT = "report.html"
_RESULTS = "results.json"
_OUTPUTS = (REPORT, TRUTH_FILE, *(f"datasets/*/{name}" for name in dataset.FILES))
_DRAWN_LEAVES = 100
_DRAWN_POINTS = 5000


def run(
    family: Alignment,
    structure: Structure | ContactList,
    output: PathLike,
    *,
    methods: Sequence[str | Method | Plugin] = ("plm",),
    corrections: Sequence[str | Correction] = (),
    replicates: int = 5,
    cutoff: float = MASK_CUTOFF,
    contact_cutoff: float = CONTACT_CUTOFF,
    min_separation: int = MIN_SEPARATION,
    seed: int | None = None,
    name: str = "this family",
    command: str | None = None,
) -> Results:
    """Write the truth, the data sets, `results.json` and `report.html` to the folder `output`.

    `corrections` are scored besides `none`, `apc` and `entropy`. The report shows `name` and `command`.
    """
    seed, family = resolve_seed(seed), family.without_empty_columns()
    limits = {"cutoff": cutoff, "contact_cutoff": contact_cutoff, "min_separation": min_separation}
    make_truth = partial(fitted_truth, family, structure, **limits, seed=derive_seed(seed, "truth"))
    return measure_noise(
        make_truth,
        family,
        output,
        methods=methods,
        corrections=corrections,
        replicates=replicates,
        seed=seed,
        name=name,
        command=command,
    )


def measure_noise(
    make_truth: Callable[[], Truth],
    family: Alignment,
    output: PathLike,
    *,
    methods: Sequence[str | Method | Plugin],
    corrections: Sequence[str | Correction],
    replicates: int,
    seed: int,
    name: str,
    command: str | None,
) -> Results:
    """The truth is made only once the request has been checked."""
    require_at_least("the number of replicates", replicates, 1)
    method_plugins = _distinct([Plugin.find("method", each) for each in methods])
    correction_plugins = _distinct(
        [Plugin.find("correction", each) for each in ("none", "apc", "entropy", *corrections)]
    )
    with staged_folder(output, _OUTPUTS, _RESULTS) as folder:
        truth = make_truth()
        write_model(truth, folder / TRUTH_FILE)
        job = _Job(family, truth, method_plugins, correction_plugins)
        if not truth.origin["fit"]["converged"]:
            job.notes.append(f"The truth's fit did not converge: {truth.origin['fit']['reason']}.")
        if (burn_in := truth.origin["fit"]["burn_in"]) > SPACING:
            pace = "forget their past in" if truth.origin["fit"]["mixed"] else "still remember their past after"
            job.notes.append(
                f"The truth mixes slowly: its chains {pace} {burn_in:,} sweeps. The independent sequences are taken "
                f"{SPACING} sweeps apart along {CHAINS} chains, so those of one chain may share a subfamily."
            )
        job.assess(family, "real", 1, describe(family), derive_seed(seed, "real"))
        trees = {}
        with progress.task("Replicates", replicates) as advance:
            for replicate in range(1, replicates + 1):
                own_seed = replicate_seed(seed, replicate)
                for condition, data in job.simulate(own_seed):
                    data.write(folder / "datasets" / f"{condition}-{replicate}")
                    if data.tree and replicate == 1:
                        trees[condition] = _thumbnail(data.tree)
                    measures = data.diversity | {"rate": data.record.get("rate")}
                    job.assess(data.alignment, condition, replicate, measures, derive_seed(own_seed, condition))
                advance(1)
        results = Results(
            {
                "format_version": FORMAT_VERSION,
                "creator": CREATOR,
                "name": name,
                "command": command,
                "seed": seed,
                "replicates": replicates,
                "methods": [each.name for each in method_plugins],
                "corrections": [each.name for each in correction_plugins],
                "notes": list(dict.fromkeys(job.notes)),
                "failures": job.failures,
                "noise": {},
                "alignments": job.alignments,
                "scores": job.scores,
                "models": job.models,
                "trees": trees,
                "truth": _describe_truth(truth, family, derive_seed(seed, "fit points")),
            }
        )
        for method in results.data["methods"]:
            results.data["noise"][method] = {kind: results.noise(method, kind) for kind in ("contacts", "coupled")}
        write_json(folder / _RESULTS, results.data)
        with progress.task("Drawing the report"):
            write_text(folder / REPORT, render_report(results))
    return results


def _thumbnail(tree: Tree) -> str:
    """Enough of a tree to draw, as Newick."""
    return newick.render(tree.pruned(tree.leaves[permutation(0, "drawn leaves", len(tree))[:_DRAWN_LEAVES]]))


def _distinct(plugins: list[Plugin]) -> list[Plugin]:
    """Each once, and under a name of its own."""
    unique, seen = {plugin.source or plugin.function: plugin for plugin in plugins}, Counter[str]()
    named = []
    for plugin in unique.values():
        seen[plugin.name] += 1
        named.append(plugin if seen[plugin.name] == 1 else replace(plugin, name=f"{plugin.name} {seen[plugin.name]}"))
    return named


@dataclass
class _Job:
    """Makes each condition's alignment, and collects the rows of the result tables."""

    family: Alignment
    truth: Truth
    methods: list[Plugin]
    corrections: list[Plugin]
    alignments: list[dict[str, Any]] = field(default_factory=list)
    scores: list[dict[str, Any]] = field(default_factory=list)
    models: list[dict[str, Any]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _twin(self) -> Scenario:
        return Scenario(self.truth, "family", like=self.family, copy_gaps=True)

    @cached_property
    def _typical(self) -> Alignment:
        return typical_rows(self.truth, 1000, seed=0)

    def simulate(self, seed: int) -> Iterator[tuple[str, DataSet]]:
        """One seed gives the trees one root."""
        rows = len(self.family)
        yield "star", self._evolve("star", star_tree(rows), seed)
        yield "binary", self._evolve("binary", binary_tree(rows), seed)
        yield "twin", self._twin(seed)
        yield "independent", sample(self.truth, rows, chains=CHAINS, seed=seed)
        yield "independent_10x", sample(self.truth, 10 * rows, chains=CHAINS, seed=seed)

    def _evolve(self, condition: str, tree: Tree, seed: int) -> DataSet:
        try:
            data = evolve(self.truth, tree, diversity=Neff.of(self.family), seed=seed)
        except UnreachableError as error:
            note = f"{CONDITIONS[condition]}: a replicate could not reach the family's Neff, and uses the nearest."
            _logger.warning("%s (%s)", note, error)
            self.notes.append(note)
            return evolve(self.truth, tree, rate=error.closest_rate, seed=seed)
        if data.record["near_saturation"]:
            self.notes.append(
                "The family's Neff is within 2 % of saturation, so it says little about the trees' rates."
            )
        return data

    def assess(self, alignment: Alignment, condition: str, replicate: int, measures: dict[str, Any], seed: int) -> None:
        key = {"condition": condition, "replicate": replicate}
        self.alignments.append(key | measures)
        numbering = self.truth.model.numbering
        counts = numbering.spread_matrix(
            scored_pairs(self.truth.places, self.truth.contacts, self.truth.min_separation), False
        )
        for method in list(self.methods):
            with self._unless_it_fails(method, self.methods):
                fitted = fit(alignment, method, seed=seed)
                if fitted.details.get("converged") is False:
                    self.notes.append(f"{CONDITIONS[condition]}: {method.name} did not converge in a replicate.")
                if (model := fitted.inference.model) and replicate == 1 and condition != "real":
                    self.models.append(key | {"method": method.name} | self._whole_model(model, seed))
                for correction in list(self.corrections):
                    with self._unless_it_fails(correction, self.corrections):
                        prediction = fitted.predict(correction)
                        top = [[i + 1, j + 1] for i, j, _ in prediction.ranked() if counts[i, j]][: len(numbering)]
                        figures = score(prediction, self.truth).to_json()
                        del figures["true_couplings"]
                        names = {"method": method.name, "correction": correction.name}
                        self.scores.append(key | names | figures | {"top_pairs": top})

    def _whole_model(self, model: PottsModel, seed: int) -> dict[str, Any]:
        true = self.truth.model
        if not model.covers(true.alphabet, true.numbering):
            return {}
        return landscape_agreement(model, true, self._typical) | thermodynamics(
            model, true, chains=64, max_steps=256, seed=seed
        )

    @contextmanager
    def _unless_it_fails(self, plugin: Plugin, among: list[Plugin]) -> Iterator[None]:
        """A plug-in that fails leaves the experiment, and the others go on."""
        try:
            yield
        except PluginError as error:
            if len(among) == 1:
                raise
            among.remove(plugin)
            self.scores = [row for row in self.scores if row[plugin.kind] != plugin.name]
            self.models = [row for row in self.models if row.get(plugin.kind) != plugin.name]
            self.failures.append(str(error))
            self.notes.append(f"{error}. It is left out of this report.")


def _describe_truth(truth: Truth, family: Alignment, seed: int) -> dict[str, Any]:
    model, contacts = truth.potts, truth.contacts
    assert contacts is not None
    positions = [] if contacts.positions is None else contacts.positions.round(2).tolist()
    fresh = sample(truth, 10_000, chains=CHAINS, seed=seed).alignment
    statistics = {
        "site_frequencies": [site_frequencies(family, family.weights), site_frequencies(fresh)],
        "connected_correlations": [
            connected_correlations(pair_counts(rows, model.pairs, weights))
            for rows, weights in ((family, family.weights), (fresh, None))
        ],
    }

    def numbered(pairs: np.ndarray) -> list[list[int]]:
        return (model.numbering.columns[np.argwhere(np.triu(pairs))] + 1).tolist()

    def some_points(both: list[np.ndarray]) -> list[list[float]]:
        chosen = permutation(seed, "points", both[0].size)[:_DRAWN_POINTS]
        return [values.ravel()[chosen].astype(float).round(5).tolist() for values in both]

    return {
        "length": model.length,
        "columns": (model.numbering.columns + 1).tolist(),
        "span": model.numbering.span,
        "resolved": int(contacts.resolved.sum()),
        "min_separation": truth.min_separation,
        "origin": truth.origin,
        "score": score(model, truth).to_json(),
        "coupled_pairs": numbered(model.coupled()),
        "contact_pairs": numbered(contacts.touching),
        "positions": [None if np.isnan(x) else [x, y, z] for x, y, z in positions],
        "fit_points": {name: some_points(both) for name, both in statistics.items()},
    }
