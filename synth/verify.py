"""Checking a data set: its checksums, and that its record regenerates it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Alignment, PottsbenchError, read_alignment, read_tree, read_truth
from ..core.io import fasta
from ..core.io.files import PathLike, about, read_text
from ..engine.sampler import SAMPLER_VERSION
from .dataset import ALIGNMENT, ANCESTORS, FORMAT_VERSION, MANIFEST, TREE, DataSet, checksum
from .evolution import evolve, sample


@dataclass(frozen=True)
class Verdict:
    """skipped: why the alignment was not regenerated, or None if it was."""

    folder: Path
    files: int
    skipped: str | None

    def __str__(self) -> str:
        outcome = f"not regenerated, because {self.skipped}" if self.skipped else "regenerated to the same bytes"
        return f"{self.folder}: {self.files} checksums match; the alignment was {outcome}."


def find_datasets(path: PathLike) -> list[Path]:
    """The folder itself if it is a data set, and otherwise all those below it."""
    if (Path(path) / MANIFEST).exists():
        return [Path(path)]
    if not (folders := sorted(file.parent for file in Path(path).rglob(MANIFEST))):
        raise PottsbenchError(f"{path}: there is no {MANIFEST} in or below this folder")
    return folders


def read_dataset(folder: PathLike) -> DataSet:
    """Read a data set's folder, after checking its files against their checksums. Its record is the manifest."""
    folder = Path(folder)
    with about(folder / MANIFEST):
        try:
            manifest = json.loads(read_text(folder / MANIFEST))
            is_newer, checksums = manifest["format_version"] > FORMAT_VERSION, dict(manifest["sha256"])
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise PottsbenchError(f"this is not a whole manifest ({error})") from error
        if is_newer:
            raise PottsbenchError(f"data set format {manifest['format_version']} needs a newer pottsbench")
    for name, expected in checksums.items():
        with about(folder / name):
            if Path(name).name != name or checksum(folder / name) != expected:
                raise PottsbenchError(f"the file has changed: its checksum is not the one in {MANIFEST}")
    truth = read_truth(folder)

    def rows(name: str) -> Alignment:
        return read_alignment(folder / name, truth.model.alphabet).restricted_to(truth.model.numbering)

    tree = read_tree(folder / TREE) if TREE in checksums else None
    return DataSet(rows(ALIGNMENT), truth, tree, manifest, rows(ANCESTORS) if ANCESTORS in checksums else None)


def verify(path: PathLike) -> list[Verdict]:
    """Check every data set in or below a folder; an error names the first that fails."""
    return [_verify(folder) for folder in find_datasets(path)]


def _verify(folder: Path) -> Verdict:
    stored = read_dataset(folder)
    record, files = stored.record, len(stored.record["sha256"])
    if record.get("sampler_version") != SAMPLER_VERSION:
        return Verdict(
            folder, files, f"it was made by sampler version {record.get('sampler_version')}, not {SAMPLER_VERSION}"
        )
    if record.get("device") != "cpu":
        return Verdict(folder, files, f"it was made on the device {record.get('device')}")
    with about(folder / MANIFEST):
        try:
            again = _regenerate(stored, record)
        except (KeyError, TypeError) as error:
            raise PottsbenchError(f"the record is incomplete ({error})") from error
    for name, rows in {ALIGNMENT: again.alignment, ANCESTORS: again.ancestors}.items():
        if rows and "".join(fasta.render(rows)).encode() != (folder / name).read_bytes():
            raise PottsbenchError(f"{folder / name}: this is not what the record in {MANIFEST} gives")
    return Verdict(folder, files, None)


def _regenerate(stored: DataSet, record: dict[str, Any]) -> DataSet:
    common = {"sweeps": record["sweeps"] if record["mixed"] is None else None, "seed": record["seed"]}
    if stored.tree is None:
        thinning = {name: record[name] for name in ("chains", "spacing") if name in record}
        again = sample(stored.truth, len(stored.alignment), **thinning, **common)
    else:
        again = evolve(
            stored.truth,
            stored.tree,
            rate=record["rate"],
            root=record["root"] if record["root_was_given"] else None,
            site_rates=np.array(record["site_rates"]) if "site_rates" in record else None,
            ancestors=stored.ancestors is not None,
            **common,
        )
    return again.with_gaps(stored.alignment) if record.get("gaps_copied") else again
