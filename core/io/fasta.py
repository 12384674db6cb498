"""FASTA, wrapped or not, and its A2M and A3M dialects."""

import string

from ..alignment import Alignment
from ..alphabet import GAP

_WITHOUT_INSERTS = str.maketrans("", "", string.ascii_lowercase + ".")
_ANNOTATIONS = ("ss_", "sa_dssp", "aa_dssp")  # the rows that HH-suite adds


def parse(text: str) -> tuple[list[str], list[str]]:
    """The rows and their names."""
    names, rows = [], []
    for record in ("\n" + text).split("\n>")[1:]:
        name, _, body = record.partition("\n")
        if not name.startswith(_ANNOTATIONS):
            names.append(name.strip())
            rows.append("".join(body.split()))
    return without_inserts(rows), names


def without_inserts(rows: list[str]) -> list[str]:
    """Lower case and dots are inserts, unless the rows line up better with them than without."""
    everything = "".join(rows).encode()
    if everything == everything.upper() or everything == everything.lower():
        return rows
    matched = [row.translate(_WITHOUT_INSERTS) for row in rows]
    return matched if len(set(map(len, matched))) <= len(set(map(len, rows))) else rows


def render(alignment: Alignment) -> str:
    return "".join([f">{name}\n{row}\n" for name, row in zip(alignment.names, alignment.rows(), strict=True)])


def render_a3m(alignment: Alignment) -> str:
    """The first row is the query. It has X for its gaps, so that every column stays a match state."""
    header, query, rest = render(alignment).split("\n", 2)
    return "\n".join([header, query.replace(GAP, "X"), rest])
