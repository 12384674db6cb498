"""FASTA, wrapped or not, and its A2M and A3M dialects."""

import re

from ..alignment import Alignment
from ..alphabet import GAP
from ..row_text import RowText

_ANNOTATION = re.compile(
    r"\n>(?:ss_(?:pred|conf|dssp)|[sa]a_dssp)\b[^\n]*(?:\n(?!>)[^\n]*)*"
)  # rows that HH-suite adds


def parse(text: str) -> tuple[RowText, list[str]]:
    """The rows and their names, from text that starts with `>`."""
    if "_" in text:
        text = _ANNOTATION.sub("", "\n" + text)[1:]
    records = text[1:].split("\n>")
    ends = [record.find("\n") % (len(record) + 1) for record in records]
    names = [record[:end].strip() for record, end in zip(records, ends, strict=True)]
    return RowText.of([record[end + 1 :] for record, end in zip(records, ends, strict=True)]).without_inserts(), names


def render(alignment: Alignment) -> str:
    return "".join([f">{name}\n{row}\n" for name, row in zip(alignment.names, alignment.rows(), strict=True)])


def render_a3m(alignment: Alignment) -> str:
    """The first row is the query. It has X for its gaps, so that every column stays a match state."""
    header, query, rest = render(alignment).split("\n", 2)
    return "\n".join([header, query.replace(GAP, "X"), rest])
