"""A synthetic alignment with its truth, and the folder that holds them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Alignment, Tree, Truth, describe, write_alignment, write_model, write_tree
from ..core.io.files import PathLike, staged_folder, write_json, write_text
from ..core.io.models import TRUTH_FILE
from ..core.version import CREATOR
from ..engine.sampler import SAMPLER_VERSION

FORMAT_VERSION = 1
MANIFEST = "dataset.json"
FILES = ("alignment.fasta", "tree.nwk", TRUTH_FILE, "contacts.tsv")

# Comparing all rows takes time quadratic in N, and above this would outlast the simulation.
_ALL_PAIRS_UP_TO = 50_000


@dataclass(frozen=True, eq=False)
class DataSet:
    """tree: None for independent samples. record: the seed and parameters, and what happened."""

    alignment: Alignment
    truth: Truth
    tree: Tree | None
    record: dict[str, Any]

    @cached_property
    def diversity(self) -> dict[str, float | None]:
        return describe(self.alignment, all_pairs_up_to=_ALL_PAIRS_UP_TO)

    def write(self, path: PathLike) -> dict[str, Any]:
        """Write the folder, whole or not at all, and return what its `dataset.json` says."""
        with staged_folder(path, FILES, MANIFEST) as folder:
            write_alignment(self.alignment, folder / "alignment.fasta")
            if self.tree:
                write_tree(self.tree, folder / "tree.nwk")
            write_model(self.truth, folder / TRUTH_FILE)
            write_text(folder / "contacts.tsv", _contacts_table(self.truth))
            manifest = {
                "format_version": FORMAT_VERSION,
                "creator": CREATOR,
                "sampler_version": SAMPLER_VERSION,
                "device": "cpu",
                **self.record,
                "reached": self.diversity,
                "sha256": {file.name: checksum(file) for file in sorted(folder.iterdir())},
            }
            write_json(folder / MANIFEST, manifest)
        return manifest


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _contacts_table(truth: Truth) -> str:
    """Each pair that is coupled or in contact, at any separation."""
    coupled, contacts = truth.model.coupled(), truth.contacts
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
