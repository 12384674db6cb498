"""The units of a study's work. Each is stored under a key made of everything that it depends on."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from .. import synth
from ..core import Alignment, Truth, read_alignment, read_prediction, read_structure, read_truth
from ..core.equilibrium import CHAINS, Equilibrium
from ..core.version import __version__
from ..engine.sampler import SAMPLER_VERSION
from ..engine.streams import derive_seed
from ..infer import Fit, Inference, Plugin, fit
from ..synth import DataSet, Scenario, UnreachableError
from ..synth.ccmgen import ccmgen_root
from ..synth.diversity import NeffCCMgen

_TARGETS = {"neff": synth.Neff, "neff_ccmgen": NeffCCMgen, "meff": synth.Meff, "identity": synth.Identity}


def _key(*inputs: Any) -> str:
    text = json.dumps([__version__, SAMPLER_VERSION, *inputs], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class TruthTask:
    """files: its inputs' paths, by role. Their `checksums` stand for them in the key, so they may move."""

    name: str
    kind: str
    options: dict[str, Any]
    files: dict[str, str]
    checksums: list[str]
    seed: int
    length: int
    states: int
    rows: int | None = None  # of its real family

    @cached_property
    def key(self) -> str:
        return _key(self.kind, self.options, self.checksums, self.seed)

    def family(self) -> Alignment:
        return _family(
            self.files["alignment"], self.checksums[0], self.options["max_row_gaps"], self.options["max_column_gaps"]
        )

    def make(self) -> Truth:
        options = dict(self.options)
        if self.kind == "file":
            truth = read_truth(self.files["path"])
        elif self.kind == "random":
            truth = synth.random_truth(options.pop("length"), **options, seed=self.seed)
        elif self.kind == "complex":
            length = options.pop("length")
            interface = {name: options.pop(name) for name in ("interface_pairs", "interface_strength")}
            chains = (synth.random_truth(length, **options, seed=derive_seed(self.seed, chain)) for chain in "AB")
            truth = synth.complex_truth(*chains, **interface, seed=self.seed)
        elif self.kind == "family":
            limits = {name: options[name] for name in ("cutoff", "min_separation")}
            truth = synth.fitted_truth(self.family(), read_structure(self.files["structure"]), **limits, seed=self.seed)
        else:
            native, potts = options.pop("native"), options.pop("potts")
            truth = synth.lattice_truth(native and native - 1, **options, seed=self.seed)
            truth = synth.potts_from_lattice(truth, masked=potts == "masked", seed=self.seed) if potts else truth
        Equilibrium.of(truth.model)  # measured once, and stored with it
        return truth


@lru_cache(2)
def _family(path: str, _checksum: str, max_row_gaps: float, max_column_gaps: float) -> Alignment:
    return (
        read_alignment(path)
        .filter_gaps(max_row_gaps=max_row_gaps, max_column_gaps=max_column_gaps)
        .without_empty_columns()
    )


@dataclass(frozen=True)
class Recipe:
    """One value of each of a condition's settings."""

    tree: str
    n: int | None
    target: tuple[str, float | str] | None
    root: str
    copy_gaps: bool
    null: bool
    gamma: float | None
    sweeps: int | None


@dataclass(frozen=True)
class DataTask:
    """A data set to make by a `recipe`, or a published one in a `folder`. `labels` place it in the table."""

    name: str
    labels: dict[str, Any]
    checksum: str  # of the tree's file, or of a published manifest
    seed: int
    rows: int
    length: int
    states: int
    truth: TruthTask | None = None
    recipe: Recipe | None = None
    folder: str | None = None

    @cached_property
    def key(self) -> str:
        recipe = self.recipe and asdict(self.recipe) | ({"tree": None} if self.checksum else {})
        return _key(self.truth and self.truth.key, recipe, self.checksum, self.seed)

    def make(self, truth: Truth) -> DataSet:
        assert self.truth and self.recipe
        recipe, family = self.recipe, self.truth.family() if self.truth.kind == "family" else None
        if family and recipe.tree == "real":
            return DataSet(family, truth, None, {"real": True})
        if recipe.null:
            truth = synth.null_truth(truth, seed=derive_seed(self.truth.seed, "null"))
        if recipe.tree == "independent":
            data = synth.sample(truth, self.rows, sweeps=recipe.sweeps, chains=CHAINS, seed=self.seed)
            return data.with_random_gaps(family) if family and recipe.copy_gaps else data
        root = ccmgen_root(truth.model, self.seed) if recipe.root == "ccmgen" else None
        scenario = Scenario(
            truth,
            recipe.tree,
            recipe.n,
            like=family,
            copy_gaps=recipe.copy_gaps,
            gamma=recipe.gamma,
            options={"root": root, "sweeps": recipe.sweeps},
        )
        name, value = recipe.target or (None, None)
        if name == "rate":
            scenario = replace(scenario, rate=value)
        elif name:
            scenario = replace(
                scenario, diversity=_TARGETS[name].of(family) if value == "family" else _TARGETS[name](value)
            )
        try:
            return scenario(self.seed)
        except UnreachableError as error:
            if value not in (None, "family"):
                raise
            data = replace(scenario, rate=error.closest_rate, diversity=None)(self.seed)
            return replace(data, record=data.record | {"missed": str(error)})


@dataclass(frozen=True)
class ScoreTask:
    """One method on one data set, with its corrections. `code` holds the checksums of their programs."""

    name: str
    data_key: str
    method: str | None
    prediction: str | None
    parameters: dict[str, Any]
    gaps: str | None
    corrections: list[str]
    metrics: list[str]
    code: list[str]
    seed: int
    time_limit: float | None

    @cached_property
    def key(self) -> str:
        names = [source if "{" in source else Path(source).name for source in (self.method or "", *self.corrections)]
        return _key(self.data_key, names, self.parameters, self.gaps, self.metrics, self.code, self.seed)

    def fit(self, alignment: Alignment) -> Fit:
        if self.method:
            return fit(
                alignment,
                plugin("method", self.method, self.code[0], self.time_limit),
                gaps=self.gaps,
                seed=self.seed,
                **self.parameters,
            )

        def predictions(rows: Alignment) -> Inference:
            return Inference.of_prediction(read_prediction(self.prediction or ""), rows.numbering)

        return fit(alignment, predictions, seed=self.seed)


@lru_cache(256)
def plugin(kind: Any, source: str, _checksum: str, time_limit: float | None) -> Plugin:
    return Plugin.find(kind, source, time_limit)
