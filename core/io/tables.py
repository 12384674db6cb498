"""Small tables, as programs and spreadsheets save them."""

import csv
import re

from ..errors import PottsbenchError

Rows = list[tuple[int, list[str]]]
"""Each line's number, and its fields."""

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
