"""Small tables, as programs and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import PottsbenchError
from .files import PathLike, suffix, write_text

Rows = list[tuple[int, list[str]]]
"""Each line's number, and its fields."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's error, such as #REF!


def data_rows(text: str, separators: str = "\t;,") -> Rows:
    """The lines that are neither blank nor comments. Most lines decide the separator, by default spaces."""
    lines = [
        (n, line)
        for n, line in enumerate(text.replace("−", "-").split("\n"), 1)
        if line.strip(" \t,;") and not _COMMENT.match(line)
    ]
    if not lines:
        raise PottsbenchError("the file has only comments")
    separator = next(
        (sign for sign in separators if 2 * sum(sign in line.strip() for _, line in lines[:20]) > len(lines[:20])), None
    )
    if separator is None:
        return [(number, line.split()) for number, line in lines]
    try:
        table = [next(csv.reader([line.rstrip(separator + " ")], delimiter=separator)) for _, line in lines]
    except csv.Error as error:
        raise PottsbenchError(f"this is not a table ({error})") from error
    return [(number, [field.strip() for field in fields]) for (number, _), fields in zip(lines, table, strict=True)]


def whole_number(text: str) -> int:
    """Spreadsheets write 12 as 12.0 or 1.2E+01 too."""
    if not (value := float(text.replace(",", "."))).is_integer() or re.search(r"[.,]\d{3}$", text):
        raise ValueError(f"{text} is not plainly a whole number")
    return int(value)


def as_plain_text(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def write_table(path: PathLike, columns: Mapping[str, Sequence[Any] | np.ndarray]) -> None:
    """With tabs between the fields, or commas if the name ends in `.csv`. NaN is an empty cell."""

    def cells(column: Sequence[Any] | np.ndarray) -> list[Any]:
        if not isinstance(column, np.ndarray):
            return list(map(as_plain_text, column))
        return [f"{value:z.9g}" if value == value else "" for value in column.tolist()]

    text = io.StringIO()
    writer = csv.writer(text, delimiter="," if suffix(path) == ".csv" else "\t", lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*map(cells, columns.values()), strict=True))
    write_text(path, text.getvalue())
