"""FASTA, wrapped or not, and its A2M and A3M dialects."""

import re
from collections.abc import Iterator

from ...engine.threads import slices
from ..alignment import Alignment
from ..alphabet import GAP
from ..row_text import RowText

_HEADER = re.compile(r"\n>(.*)(?:\n(?!>))?")
# Rows that HH-suite adds.
_ANNOTATION = re.compile(r"\n>(?:ss_(?:pred|conf|dssp)|[sa]a_dssp)\b[^\n]*(?:\n(?!>)[^\n]*)*")


def records(text: str) -> tuple[list[str], list[str]]:
    """The rows as they are written and their names, from text that starts with `>`."""
    if "_" in text:
        text = _ANNOTATION.sub("", "\n" + text)[1:]
    first, *parts = _HEADER.split(text)
    name, _, body = first[1:].partition("\n")
    return [body, *parts[1::2]], list(map(str.strip, [name, *parts[::2]]))


def parse(text: str) -> tuple[RowText, list[str]]:
    rows, names = records(text)
    return RowText.of(rows).without_inserts(), names


def render(alignment: Alignment) -> Iterator[str]:
    """In pieces that stay in the processor's cache."""
    for part in slices(len(alignment), 1 + 2**17 // alignment.numbering.span):
        rows = alignment.rows(part)
        pieces = [">", "", "\n", "", "\n"] * len(rows)
        pieces[1::5], pieces[3::5] = alignment.names[part], rows
        yield "".join(pieces)


def render_a3m(alignment: Alignment) -> str:
    """The first row is the query. It has X for its gaps, so that every column stays a match state."""
    header, query, rest = "".join(render(alignment)).split("\n", 2)
    return "\n".join([header, query.replace(GAP, "X"), rest])
