"""Alignments in any format: told apart by content when read, and by ending when written."""

import logging
import re
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..alignment import Alignment
from ..alphabet import Alphabet
from ..errors import PottsbenchError
from ..mutations import WildType
from . import blocks, fasta, rows
from .files import PathLike, about, read_text, suffix, write_text
from .tables import data_rows

_logger = logging.getLogger(__name__)

_FORMAT_OF = {".aln": "psicov", ".psicov": "psicov", ".a3m": "a3m", ".sto": "stockholm", ".stockholm": "stockholm"}
_FORMAT_OF |= {
    ".clustal": "clustal",
    ".phy": "phylip-relaxed",
    **dict.fromkeys((".fasta", ".fa", ".fas", ".a2m"), "fasta"),
}
_RENDERERS = {
    "fasta": fasta.render,
    "psicov": rows.render,
    "a3m": fasta.render_a3m,
    "stockholm": blocks.render_stockholm,
}
_BY_BIOPYTHON = ("clustal", "nexus", "phylip", "phylip-relaxed", "phylip-sequential")
ALIGNMENT_SUFFIXES = tuple(_FORMAT_OF)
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
        return Alignment.from_rows(sequences.without_final_stops(), names, alphabet)


def read_wild_type(path: PathLike, alphabet: Alphabet | str | None = None) -> WildType:
    """The first sequence of a file. In FASTA it keeps its inserts, and the numbering that its name gives."""
    with about(path):
        body = _PREAMBLE.sub("", read_text(path), count=1)
    if not body.startswith(">"):
        return WildType(read_alignment(path, alphabet).rows(slice(1))[0])
    sequences, names = fasta.records(body)
    if len(names) > 1:
        _logger.info("%s: the wild type is the first of its %d sequences, %s.", path, len(names), names[0][:60])
    start = re.match(r"\S*/(\d{1,9})-\d+(?:\s|$)", names[0])
    return WildType("".join(sequences[0].split()).removesuffix("*"), start and int(start[1]))


def renderer_for(name: str) -> Callable[[Alignment], str | Iterable[str]]:
    if name not in (*_RENDERERS, *_BY_BIOPYTHON):
        raise PottsbenchError(
            f"there is no alignment format {name!r}; choose from {', '.join((*_RENDERERS, *_BY_BIOPYTHON))}"
        )
    return _RENDERERS.get(name) or partial(blocks.render, layout=name)


def write_alignment(alignment: Alignment, path: PathLike) -> None:
    """Write by the ending: `.a3m`, `.sto`, `.clustal`, `.phy`, `.aln` (one row a line), and otherwise FASTA."""
    write_text(path, renderer_for(_FORMAT_OF.get(suffix(path), "fasta"))(alignment))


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
