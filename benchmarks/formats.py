"""Reading and writing 100,000 rows × 200 columns of FASTA, beside Biopython's AlignIO."""

import numpy as np
from Bio import AlignIO

from pottsbench.core import PROTEIN, Alignment, read_alignment, write_alignment

from .harness import Setting, row, seconds


def main(_: Setting) -> None:
    alignment = Alignment(np.random.default_rng(1).integers(21, size=(100_000, 200)), PROTEIN)
    write_alignment(alignment, "plain.fasta")
    records = AlignIO.read("plain.fasta", "fasta")
    AlignIO.write(records, "wrapped.fasta", "fasta")
    row("work", "s", "Biopython's s", "ratio")
    for name, ours, theirs in (
        ("read", lambda: read_alignment("plain.fasta"), lambda: AlignIO.read("plain.fasta", "fasta")),
        ("read, wrapped", lambda: read_alignment("wrapped.fasta"), lambda: AlignIO.read("wrapped.fasta", "fasta")),
        (
            "write",
            lambda: write_alignment(alignment, "out.fasta"),
            lambda: AlignIO.write(records, "out.fasta", "fasta"),
        ),
    ):
        own, other = seconds(ours, 5), seconds(theirs)
        row(name, own, other, other / own)
