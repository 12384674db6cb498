"""From a spec to its tasks, with every check that needs no simulation."""

import glob
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ..core import Alphabet, PottsbenchError, read_structure, read_tree, read_truth
from ..core.io.files import PathLike, about
from ..engine.streams import derive_seed
from ..infer import Plugin
from ..synth import read_dataset, replicate_seed
from ..synth.dataset import MANIFEST, checksum
from ..synth.scenario import DEFAULT_LEAVES, TREE_NAMES
from ..synth.verify import find_datasets
from .metrics import ALWAYS, METRICS
from .spec import Condition, FamilyTruths, FileTruths, MethodEntry, Spec, SpecError, locate, read_spec
from .tasks import DataTask, Recipe, ScoreTask, TruthTask

_BASE_BYTES = 4e8


class Job(NamedTuple):
    """A data set and the methods to run on it, which one worker takes together."""

    data: DataTask
    scores: list[ScoreTask]


@dataclass(frozen=True)
class Plan:
    spec: Spec
    truths: list[TruthTask]
    jobs: list[Job]

    @property
    def bytes_per_worker(self) -> float:
        """An upper estimate, for the hungriest built-in method and for a twin's tree."""

        def size(data: DataTask) -> float:
            clustered = min(data.rows, 30_000) if data.labels["tree"] == "family" else 0
            return (
                _BASE_BYTES
                + 48 * (data.length * (data.states + 1)) ** 2
                + 30 * data.rows * data.length
                + 2.2 * clustered**2
            )

        return max(size(job.data) for job in self.jobs)

    def summary(self) -> dict[str, Any]:
        counts = {
            "truths": len(self.truths),
            "datasets": len(self.jobs),
            "fits": sum(len(job.scores) for job in self.jobs),
        }
        return counts | {"tasks": sum(counts.values()), "gigabytes_per_worker": round(self.bytes_per_worker / 1e9, 2)}


def plan(source: PathLike, parameters: Mapping[str, str] | None = None, methods: Sequence[MethodEntry] = ()) -> Plan:
    """Read a spec, from a file or by its shipped name. `methods` replace its own. A `SpecError` lists every fault."""
    file = locate(source)
    spec, faults = read_spec(file, parameters or {})
    return _Planner(spec.model_copy(update={"methods": list(methods)}) if methods else spec, file, faults).plan()


class _Planner:
    def __init__(self, spec: Spec, file: Path, faults: list[str]) -> None:
        self.spec, self.file, self.faults = spec, file, faults

    @contextmanager
    def _at(self, key: str) -> Iterator[None]:
        try:
            yield
        except PottsbenchError as error:
            self.faults.append(f"{key}: {error}")

    def _each(self, table: str, make: Any, *arguments: Any) -> list[Any]:
        """Everything that `make` yields for each entry of one of the spec's lists."""
        made = []
        for number, entry in enumerate(getattr(self.spec, table), 1):
            with self._at(f"{table}[{number}]"):
                made += [] if entry is None else make(entry, *arguments)
        return made

    def plan(self) -> Plan:
        for name in set(self.spec.metrics) - METRICS.keys():
            self.faults.append(f"metrics: there is no metric {name!r}; choose from {', '.join(METRICS)}")
        truths = self._each("truths", self._truths)
        datasets = self._each("conditions", self._datasets, truths) + self._each("datasets", self._published)
        scores = self._each("methods", self._scores, datasets)
        for what, names in {
            "truths": [truth.name for truth in truths],
            "conditions": [data.name for data in datasets],
            "methods": [(data.name, task.name) for data, task in scores],
        }.items():
            for name, _ in Counter(names).most_common(1 if len(set(names)) < len(names) else 0):
                self.faults.append(
                    f"{what}: two are named {name if what != 'methods' else name[1]!r}; give one another name"
                )
        if not (scores or self.faults):
            self.faults.append("there is nothing to do: give truths and conditions, or datasets")
        if self.faults:
            raise SpecError(self.file, self.faults)
        jobs = {data.name: Job(data, []) for data in datasets}
        for data, task in scores:
            jobs[data.name].scores.append(task)
        return Plan(self.spec, truths, [job for job in jobs.values() if job.scores])

    def _path(self, text: str) -> Path:
        return (self.file.parent / Path(text).expanduser()).resolve()

    def _matches(self, pattern: str) -> list[Path]:
        found = sorted(glob.glob(str(Path(pattern).expanduser()), root_dir=self.file.parent))  # noqa: PTH207
        if not found:
            raise PottsbenchError(f"no file matches {pattern}")
        return [self._path(each) for each in found]

    def _truths(self, entry: Any) -> Iterator[TruthTask]:
        def task(name: str, options: dict[str, Any], files: dict[str, Path], length: int, states: int) -> TruthTask:
            paths, checksums = {role: str(path) for role, path in files.items()}, list(map(_checksum, files.values()))
            return TruthTask(
                name, entry.kind, options, paths, checksums, derive_seed(self.spec.seed, "truth", name), length, states
            )

        if isinstance(entry, FileTruths):
            for path in self._matches(entry.path):
                model = read_truth(path).model
                yield task(_stem(path), {}, {"path": path}, model.length, len(model.alphabet))
        elif isinstance(entry, FamilyTruths):
            options, found = entry.model_dump(exclude={"kind", "alignment", "structure", "max_length", "limit"}), 0
            for path in self._matches(entry.alignment):
                files = {"alignment": path, "structure": self._path(entry.structure.replace("{name}", _stem(path)))}
                unsized = task(_stem(path), options, files, 0, 0)
                family = unsized.family()
                if family.length <= (entry.max_length or family.length) and found != entry.limit:
                    read_structure(files["structure"])
                    found += 1
                    yield replace(unsized, length=family.length, states=len(family.alphabet), rows=len(family))
        else:
            chains = 2 if entry.kind == "complex" else 1
            size = (27, 20) if entry.kind == "lattice" else (chains * entry.length, len(Alphabet.of(entry.alphabet)))
            for copy in range(1, entry.copies + 1):
                # The first copy keeps the plain name, so that adding copies reruns nothing.
                name = entry.name if copy == 1 else f"{entry.name}-{copy}"
                yield task(name, entry.model_dump(exclude={"kind", "name", "copies"}), {}, *size)

    def _datasets(self, entry: Condition, truths: list[TruthTask]) -> Iterator[DataTask]:
        tree, tree_checksum, leaves = entry.tree, "", None
        if tree not in (*TREE_NAMES, "independent", "real"):
            if not self._path(tree).is_file():
                raise PottsbenchError(f"the tree {tree!r} is not {', '.join(TREE_NAMES)}, independent, real or a file")
            tree, tree_checksum, leaves = (
                str(self._path(tree)),
                _checksum(self._path(tree)),
                len(read_tree(self._path(tree))),
            )
        condition = entry.name or " ".join(filter(None, [entry.protocol, "null" * entry.null, _stem(Path(tree))]))
        targets = [(name, value) for name, values in entry.targets.items() for value in values] or [None]
        chosen = [truth for truth in truths if _applies(entry, truth.name, truth.length)]
        if entry.truths and not chosen and not self.faults:
            raise PottsbenchError(f"no truth is named {', '.join(entry.truths)}")
        for truth, n, target in itertools.product(chosen, entry.n or [None], targets):
            if truth.rows is None and (
                tree in ("family", "real") or entry.copy_gaps or (target and target[1] == "family")
            ):
                raise PottsbenchError(f"this needs a real family, which the truth {truth.name} does not have")
            fixed = truth.rows if tree == "family" else leaves
            if fixed and n not in (None, fixed):
                raise PottsbenchError(f"the tree has {fixed} leaves, not n = {n}")
            recipe = Recipe(tree, n, target, entry.root, entry.copy_gaps, entry.null, entry.gamma, entry.sweeps)
            setting = " ".join(filter(None, [f"n={n}" if n else "", target and f"{target[0]}={target[1]}"]))
            for replicate in range(1, 1 + (1 if tree == "real" else entry.replicates or self.spec.replicates)):
                labels = {
                    "truth": truth.name,
                    "condition": condition,
                    "protocol": entry.protocol,
                    "tree": _stem(Path(tree)),
                }
                labels |= {"null": entry.null, "setting": setting, "replicate": replicate}
                name = "/".join(
                    [truth.name, "-".join(filter(None, [condition, setting, str(replicate)])).replace(" ", "-")]
                )
                rows = n or fixed or truth.rows or DEFAULT_LEAVES
                seed = replicate_seed(truth.seed, replicate)
                yield DataTask(name, labels, tree_checksum, seed, rows, truth.length, truth.states, truth, recipe)

    def _published(self, pattern: str) -> Iterator[DataTask]:
        for top in self._matches(pattern):
            for folder in find_datasets(top):
                data, name = read_dataset(folder), folder.relative_to(top.parent).as_posix()
                tree = data.record.get("tree", "file" if data.tree else "independent")
                labels = {
                    "truth": f"truth {data.record['sha256']['truth.npz'][:8]}",
                    "condition": tree,
                    "protocol": "",
                    "tree": tree,
                }
                labels |= {"null": False, "setting": "", "replicate": name}
                size = len(data.alignment), data.alignment.length, len(data.alignment.alphabet)
                yield DataTask(name, labels, _checksum(folder / MANIFEST), self.spec.seed, *size, folder=str(folder))

    def _source(self, text: str) -> str:
        """A plug-in's file is found from the spec's folder."""
        file, _, name = text.rpartition(":")
        return f"{self._path(file)}:{name}" if file.endswith(".py") and "{" not in text else text

    def _scores(self, entry: MethodEntry, datasets: list[DataTask]) -> Iterator[tuple[DataTask, ScoreTask]]:
        method = entry.method and Plugin.find("method", self._source(entry.method))
        parameters = method.checked(entry.parameters) if method else {}
        corrections = [
            self._source(each) for each in entry.corrections or (self.spec.corrections if method else ["none"])
        ]
        code = [Plugin.find("correction", each).checksum() for each in corrections]
        metrics = sorted(set(self.spec.metrics) - set(ALWAYS))
        name = entry.name or (method.name if method else Path(entry.predictions or "").name)
        own_code = method and method.checksum()
        for data in datasets:
            truth, condition = data.labels["truth"], data.labels["condition"]
            if _applies(entry, truth, data.length) and _is_named(condition, entry.conditions):
                prediction = None if method else self._prediction(self._path(entry.predictions or "") / data.name)
                inputs = [own_code or _checksum(prediction or Path()), *code]
                seed = derive_seed(data.seed, "method", entry.seed, condition, data.labels["setting"])
                task = ScoreTask(
                    name=name,
                    data_key=data.key,
                    method=method.source if method else None,
                    prediction=prediction and str(prediction),
                    parameters=parameters,
                    gaps=entry.gaps,
                    corrections=corrections,
                    metrics=metrics,
                    code=inputs,
                    seed=seed,
                    time_limit=entry.time_limit,
                )
                yield data, task

    def _prediction(self, stem: Path) -> Path:
        files = list(stem.parent.glob(f"{glob.escape(stem.name)}.*"))
        if len(files) != 1:
            raise PottsbenchError(f"expected one file {stem}.*, and found {len(files)}")
        return files[0]


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]


def _checksum(path: Path) -> str:
    with about(path):
        return checksum(path)


def _is_named(name: str, patterns: list[str] | None) -> bool:
    return patterns is None or any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def _applies(entry: Condition | MethodEntry, truth: str, length: int) -> bool:
    return _is_named(truth, entry.truths) and length <= (entry.max_length or length)
