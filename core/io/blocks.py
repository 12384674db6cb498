"""Alignments in named blocks: Stockholm, Clustal and PHYLIP."""

import io
import re
from collections import Counter
from contextlib import suppress

from ..alignment import Alignment
from ..errors import PottsbenchError
from ..row_text import RowText

_SIGNATURES = {
    "stockholm": re.compile(r"\s*# STOCKHOLM"),
    "clustal": re.compile(r"\s*(CLUSTAL|MUSCLE \(|PROBCONS |MSAPROBS |Kalign )"),
    "phylip": re.compile(r"\s*[1-9]\d{0,9}[ \t]+[1-9]\d{0,9}[ \t]*\n"),
}


def layout_of(text: str) -> str | None:
    return next((layout for layout, signature in _SIGNATURES.items() if signature.match(text)), None)


def parse(text: str, layout: str) -> tuple[RowText, list[str]]:
    """The rows and their names."""
    text = re.sub(r"[ \t]+$", "", text.lstrip(), flags=re.MULTILINE) + "\n"
    if layout == "phylip":
        return _parse_phylip(text)
    if layout == "stockholm":
        text, *rest = re.split(r"^//$", text, maxsplit=1, flags=re.MULTILINE)
        if not rest or rest[0].strip():
            raise PottsbenchError("a Stockholm file must hold one alignment, which ends in a line //")
    return _parse_blocks(text)


def _parse_blocks(text: str) -> tuple[RowText, list[str]]:
    """Lines of a name and a piece of its row, after a first line that names the format.

    Not by Biopython, which turns Stockholm's dots for inserts into gaps, and hangs on a Clustal file cut short.
    """
    pieces: dict[tuple[str, int], list[str]] = {}
    in_block = Counter[str]()  # a name that a block repeats is another row
    for number, line in enumerate(text.split("\n")[1:], 2):
        if not line.strip(" \t*:."):  # blank, or Clustal's marks of conservation
            in_block.clear()
        elif not line.startswith("#"):
            name, *rest = line.split()
            if len(rest) != 1 and not (len(rest) == 2 and rest[1].isdigit()):
                raise PottsbenchError(f"line {number}: expected a name and a sequence")
            in_block[name] += 1
            pieces.setdefault((name, in_block[name]), []).append(rest[0])
    return RowText.of(["".join(own) for own in pieces.values()]).without_inserts(), [name for name, _ in pieces]


def _parse_phylip(text: str) -> tuple[RowText, list[str]]:
    """The dialects differ only in their body, and the right one gives the declared length."""
    from Bio import AlignIO

    header, *lines = [line for line in text.split("\n") if line]
    rows, length = map(int, header.split())
    is_sequential = any(line[0].isspace() for line in lines[:rows])  # interleaved, these all start with names
    for dialect in ("phylip-relaxed", "phylip", "phylip-sequential")[2 * is_sequential :]:
        with suppress(Exception):  # Biopython has many ways to say that a file is damaged
            records = AlignIO.read(io.StringIO("\n".join([header, *lines, ""])), dialect)
            if records.get_alignment_length() == length:
                return RowText.of([str(record.seq) for record in records]), [record.id for record in records]
    raise PottsbenchError(f"this starts like a PHYLIP file, but does not hold {rows} rows of {length} columns")


def render_stockholm(alignment: Alignment) -> str:
    """Names must be distinct single words there, so spaces become underscores."""
    names = [re.sub(r"\s|^#|^/", "_", name) for name in alignment.distinct_names()]
    if len(set(names)) < len(names):
        raise PottsbenchError(
            "two rows' names differ only in spaces and underscores, which Stockholm cannot keep apart"
        )
    width = max(map(len, names))
    lines = [f"{name:<{width}} {row}\n" for name, row in zip(names, alignment.rows(), strict=True)]
    return "".join(["# STOCKHOLM 1.0\n", *lines, "//\n"])


def render(alignment: Alignment, layout: str) -> str:
    """In any layout that Biopython writes."""
    from Bio import AlignIO

    records = AlignIO.read(io.StringIO(render_stockholm(alignment)), "stockholm")
    for record in records:
        record.annotations["molecule_type"] = "protein" if alignment.alphabet.gap > 4 else "DNA"
    return format(records, layout)
