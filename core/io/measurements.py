"""Lists of mutants and of partners, and tables of measurements."""

import math
import re
from collections.abc import Sequence

from ..errors import PottsbenchError
from ..mutations import is_mutant
from .files import PathLike, about, read_text
from .tables import Rows, data_rows

_KEYS = [(name,) for name in ("mutant", "mutants", "mutation", "mutations", "variant", "name")]
_PARTNERS = [("first", "second"), ("a", "b")]
_MISSING = ("", "NA", "N/A", "#N/A", "NAN", "NONE", "NULL", "-")


def _header_row(rows: Rows, choices: Sequence[tuple[str, ...]]) -> tuple[int, ...] | None:
    """The first row that has all the names of one of the `choices`, which a title may precede; then their columns."""
    for place, (_, fields) in enumerate(rows[:10]):
        names = [name.lower() for name in fields]
        for keys in choices:
            if set(keys) <= set(names):
                return place, *map(names.index, keys)
    return None


def read_mutants(path: PathLike) -> list[str]:
    """One mutant on each line, or a table with a column named `mutant`."""
    with about(path):
        rows = data_rows(read_text(path))
        start, key = _header_row(rows, _KEYS) or (-is_mutant(rows[0][1][0]), 0)
        is_table = start >= 0 and len(rows[start][1]) > 1
        mutants = []
        for line, fields in rows[start + 1 :]:
            # In a plain list, the commas between a mutant's substitutions look like separators.
            own = fields[key : key + 1] if is_table else [fields[0], *filter(is_mutant, fields[1:])]
            if not (own and is_mutant(own[0])):
                raise PottsbenchError(f"line {line}: {''.join(own)[:40]!r} is not a mutant such as A24C or A24C:D30E")
            mutants.append(":".join(own))
        if not mutants:
            raise PottsbenchError("there are no mutants")
        return mutants


def read_measurements(path: PathLike, column: str | None = None) -> list[tuple[str, float]]:
    """Each line's mutant or name, and its value in `column`, which is by default the only other one with digits.

    A missing value is NaN.
    """
    with about(path):
        rows = data_rows(read_text(path))
        first = rows[0][1]
        start, key = _header_row(rows, _KEYS) or (-(column is None and _number(first[-1], ",") is not None), 0)
        header, body = rows[start][1] if start >= 0 else [""] * len(first), rows[start + 1 :]
        names = [name.lower() for name in header]
        if not body:
            raise PottsbenchError("there are no measurements")
        cells = [[*fields, *[""] * len(header)] for _, fields in body]
        places = [k for k, name in enumerate(names) if (name == column.lower() if column else k != key)]
        if len(places) > 1:
            places = [k for k in places if any(re.search(r"\d", own[k]) for own in cells)]
        if len(places) != 1:
            raise PottsbenchError(f"choose the measurement with --column; the columns are {', '.join(header)}")
        place = places[0]
        decimal = "." if any("." in fields[place] for fields in cells) else ","
        values = [_number(fields[place], decimal) for fields in cells]
        for (line, fields), value in zip(body, values, strict=True):
            if len(fields) > len(header):
                raise PottsbenchError(f"line {line} has {len(fields)} fields, but the table has {len(header)} columns")
            if value is None:
                raise PottsbenchError(f"line {line}: {fields[place][:40]!r} is not a number")
        return [(fields[key], value) for fields, value in zip(cells, values, strict=True) if value is not None]


def _number(text: str, decimal: str) -> float | None:
    try:
        return math.nan if text.upper() in _MISSING else float(text.replace(decimal, "."))
    except ValueError:
        return None


def read_name_pairs(path: PathLike) -> list[tuple[str, str]]:
    """Two names on each line; or the columns `first` and `second`, as `pair` writes them, or `a` and `b`."""
    with about(path):
        rows = data_rows(read_text(path))
        start, first, second = _header_row(rows, _PARTNERS) or (-1, 0, 1)
        rows = rows[start + 1 :]
        for line, fields in rows:
            if len(fields) <= max(first, second):
                raise PottsbenchError(f"line {line}: expected the names of two partners")
        return [(fields[first], fields[second]) for _, fields in rows]
