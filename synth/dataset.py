"""A synthetic alignment with its truth, and the folder that holds them."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Alignment, PottsbenchError, Tree, Truth, describe, progress, write_alignment, write_model, write_tree
from ..core.errors import require_at_least
from ..core.io.files import PathLike, staged_folder, write_json, write_text
from ..core.io.models import TRUTH_FILE
from ..core.version import CREATOR
from ..engine.sampler import SAMPLER_VERSION
from ..engine.streams import derive_seed, integers

FORMAT_VERSION = 1
MANIFEST = "dataset.json"
ALIGNMENT, ANCESTORS, TREE = "alignment.fasta", "ancestors.fasta", "tree.nwk"
FORMATS = {"fasta": ALIGNMENT, "a3m": "alignment.a3m", "stockholm": "alignment.sto", "aln": "alignment.aln"}
FILES = (*FORMATS.values(), ANCESTORS, TREE, TRUTH_FILE, "contacts.tsv", MANIFEST)
REPLICATE_INDEX = "replicates.json"
REPLICATE_FILES = tuple(f"replicate-*/{name}" for name in FILES)

# Comparing all rows takes time quadratic in N, and above this would outlast the simulation.
_ALL_PAIRS_UP_TO = 50_000


@dataclass(frozen=True, eq=False)
class DataSet:
    """tree: None for independent samples. record: the seed and parameters, and what happened."""

    alignment: Alignment
    truth: Truth
    tree: Tree | None
    record: dict[str, Any]
    ancestors: Alignment | None = None

    @cached_property
    def diversity(self) -> dict[str, float | None]:
        return describe(self.alignment, all_pairs_up_to=_ALL_PAIRS_UP_TO)

    def with_gaps(self, rows: Alignment) -> "DataSet":
        """Lay the gaps of as many real `rows` over the sequences, one each."""
        own = self.alignment
        if own.alphabet.has_gap_state:
            raise PottsbenchError("this model makes gaps of its own, so it takes no copied ones")
        if rows.numbering.span not in (own.numbering.span, own.length):
            raise PottsbenchError(f"gaps cannot be copied from {rows.numbering.span} columns to {own.numbering.span}")
        codes = np.where(rows.restricted_to(own.numbering).gaps, own.alphabet.gap, own.codes)
        return replace(self, alignment=replace(own, codes=codes), record=self.record | {"gaps_copied": True})

    def with_random_gaps(self, family: Alignment) -> "DataSet":
        """Lay the gaps of a random real row over each sequence."""
        return self.with_gaps(
            family.select_rows(integers(self.record["seed"], "gaps", len(self.alignment), len(family)))
        )

    def write(self, path: PathLike, formats: Sequence[str] = ()) -> dict[str, Any]:
        """Write the folder, whole or not at all, and return what its `dataset.json` says.

        formats: `a3m`, `stockholm` or `aln`, for the alignment to be in besides FASTA.
        """
        if unknown := set(formats) - FORMATS.keys():
            raise PottsbenchError(f"there is no format {unknown.pop()!r}; choose from {', '.join(FORMATS)}")
        with staged_folder(path, FILES, MANIFEST) as folder:
            for name in {"fasta", *formats}:
                write_alignment(self.alignment, folder / FORMATS[name])
            if self.ancestors:
                write_alignment(self.ancestors, folder / ANCESTORS)
            if self.tree:
                write_tree(self.tree, folder / TREE)
            write_model(self.truth, folder / TRUTH_FILE)
            write_text(folder / "contacts.tsv", _contacts_table(self.truth))
            manifest = {
                "format_version": FORMAT_VERSION,
                "creator": CREATOR,
                "sampler_version": SAMPLER_VERSION,
                "device": "cpu",  # unless the record says otherwise
                **self.record,
                "reached": self.diversity,
                "sha256": {file.name: checksum(file) for file in sorted(folder.iterdir())},
            }
            write_json(folder / MANIFEST, manifest)
        return manifest


def replicate_seed(seed: int, replicate: int) -> int:
    """The seed of replicate 1, 2 and so on. Given as the seed, it makes that replicate alone."""
    return derive_seed(seed, "replicate", replicate)


def write_replicates(
    make: Callable[[int], DataSet], path: PathLike, count: int, *, seed: int, formats: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Write `make(seed)` for each replicate's seed to `replicate-1/` and so on, and return the manifests."""
    require_at_least("the number of replicates", count, 1)
    manifests = []
    with staged_folder(path, REPLICATE_FILES, REPLICATE_INDEX) as folder, progress.task("Replicates", count) as advance:
        for replicate in range(1, count + 1):
            manifests.append(make(replicate_seed(seed, replicate)).write(folder / f"replicate-{replicate}", formats))
            advance(1)
        index = {"format_version": FORMAT_VERSION, "creator": CREATOR, "seed": seed, "replicates": count}
        write_json(folder / REPLICATE_INDEX, index)
    return manifests


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _contacts_table(truth: Truth) -> str:
    """Each pair that is coupled or in contact, at any separation."""
    coupled, contacts = truth.coupled(), truth.contacts
    touching = contacts.touching if contacts else np.zeros_like(coupled)
    pairs = np.nonzero(np.triu(coupled | touching, 1))
    known = contacts.distances if contacts else None
    distances = np.full(len(pairs[0]), np.nan) if known is None else known[pairs]
    columns = (
        *(truth.model.numbering.columns[sites] + 1 for sites in pairs),
        coupled[pairs].astype(int),
        touching[pairs].astype(int),
        np.where(np.isnan(distances), "", np.char.mod("%.3f", distances)),
    )
    lines = ["\t".join(map(str, row)) for row in zip(*(column.tolist() for column in columns), strict=True)]
    return "\n".join(["i\tj\tcoupled\tcontact\tdistance", *lines]) + "\n"
