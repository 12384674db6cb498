"""What the two command lines share."""

import argparse
from pathlib import Path
from typing import NoReturn

from cyclopts import CycloptsError

from ...core import PROTEIN, Alignment, read_alignment
from ...core.io.files import about


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str) -> None:
        super().__init__(f"pottsbench {name}", description=description)
        self.add_argument("--aln-format", default="fasta", help="the output's format; an input's is recognised")
        self.add_argument("--max-gap-pos", type=float, default=100, help="drop columns with more gaps, in percent")
        self.add_argument("--max-gap-seq", type=float, default=100, help="drop rows with more gaps, in percent")
        self.add_argument("--num-threads", "--threads", "-t", type=positive, help="all cores by default")
        self.add_argument("--seed", type=int)

    def error(self, message: str) -> NoReturn:
        raise CycloptsError(msg=message)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def read_family(path: Path, flags: argparse.Namespace) -> Alignment:
    alignment = read_alignment(path, PROTEIN)
    with about(path):
        return alignment.filter_gaps(max_row_gaps=flags.max_gap_seq / 100, max_column_gaps=flags.max_gap_pos / 100)
