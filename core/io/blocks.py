"""Alignments in named blocks: Stockholm, Clustal and PHYLIP."""

import io
import re
from contextlib import suppress

from ..alignment import Alignment
from ..errors import PottsbenchError
from ..row_text import RowText

_SIGNATURES = {
    "stockholm": re.compile(r"\s*# STOCKHOLM"),
    "clustal": re.compile(r"\s*(CLUSTAL|MUSCLE \(|PROBCONS |MSAPROBS |Kalign )"),
    "phylip": re.compile(r"\s*[1-9]\d*[ \t]+[1-9]\d*[ \t]*\n"),
}


def layout_of(text: str) -> str | None:
    return next((layout for layout, signature in _SIGNATURES.items() if signature.match(text)), None)


def parse(text: str, layout: str) -> tuple[RowText, list[str]]:
    """The rows and their names."""
    from Bio import AlignIO

    text = re.sub(r"[ \t]+$", "", text.lstrip(), flags=re.MULTILINE) + "\n"
    if layout == "stockholm":
        return _parse_stockholm(text)
    # PHYLIP's dialects differ only in their body, and the right one gives the declared length.
    dialects = ("phylip-relaxed", "phylip", "phylip-sequential") if layout == "phylip" else (layout,)
    for dialect in dialects:
        with suppress(Exception):  # Biopython has many ways to say that a file is damaged
            records = AlignIO.read(io.StringIO(text), dialect)
            rows = [str(record.seq) for record in records]
            if layout != "phylip" or len(rows[0]) == int(text.split(None, 2)[1]):
                return RowText.of(rows), [record.id for record in records]
    raise PottsbenchError(f"this starts like a {layout.upper()} file, but is not one whole alignment")


def _parse_stockholm(text: str) -> tuple[RowText, list[str]]:
    """Not by Biopython, which turns the dots that mark inserts into gaps."""
    body, *rest = re.split(r"^//$", text, maxsplit=1, flags=re.MULTILINE)
    if not rest or rest[0].strip():
        raise PottsbenchError("a Stockholm file must hold one alignment, which ends in a line //")
    pieces: dict[str, list[str]] = {}
    for number, line in enumerate(body.split("\n"), 1):
        if (fields := line.split()) and not line.startswith("#"):
            if len(fields) != 2:
                raise PottsbenchError(f"line {number}: expected a name and a sequence")
            pieces.setdefault(fields[0], []).append(fields[1])
    return RowText.of(["".join(own) for own in pieces.values()]).without_inserts(), list(pieces)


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
