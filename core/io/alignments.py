"""Alignments in any format: told apart by content when read, and by ending when written."""

import re

import numpy as np
from numpy.typing import NDArray

from ..alignment import Alignment
from ..alphabet import Alphabet
from ..errors import PottsbenchError
from . import blocks, fasta, rows
from .files import PathLike, about, read_text, suffix, write_text
from .tables import data_rows

_RENDERERS = {
    ".aln": rows.render,
    ".psicov": rows.render,
    ".a3m": fasta.render_a3m,
    ".sto": blocks.render_stockholm,
    ".stockholm": blocks.render_stockholm,
}
_PREAMBLE = re.compile(r"\s*(?:[#;].*\s*)*")


def read_alignment(path: PathLike, alphabet: Alphabet | str | None = None) -> Alignment:
    """Read FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or one row a line, compressed or not.

    The alphabet is recognised unless it is given.
    """
    with about(path):
        text = read_text(path)
        if layout := blocks.layout_of(text):
            sequences, names = blocks.parse(text, layout)
        else:
            body = _PREAMBLE.sub("", text, count=1)
            sequences, names = (fasta if body.startswith(">") else rows).parse(body)
        return Alignment.from_rows(_without_final_stop(sequences), names, alphabet)


def _without_final_stop(sequences: list[str]) -> list[str]:
    """A final `*` ends a row, unless it stands in a column where other rows have letters."""
    stopped = [row.removesuffix("*") for row in sequences]
    return stopped if len(set(map(len, stopped))) <= len(set(map(len, sequences))) else sequences


def write_alignment(alignment: Alignment, path: PathLike) -> None:
    """Write by the ending: `.a3m`, `.sto`, `.aln` (one row a line), and otherwise FASTA."""
    write_text(path, _RENDERERS.get(suffix(path), fasta.render)(alignment))


def read_weights(path: PathLike) -> NDArray[np.float64]:
    """One number for each row, at the end of its line."""
    weights = []
    with about(path):
        for line, fields in data_rows(read_text(path), separators="\t;"):
            try:
                weights.append(float(fields[-1]))
            except ValueError:
                raise PottsbenchError(f"line {line}: {fields[-1]!r} is not a number") from None
    return np.array(weights)
