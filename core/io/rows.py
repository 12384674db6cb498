"""One row a line with no names, as PSICOV and CCMpred use."""

from ..alignment import Alignment
from ..row_text import RowText


def parse(text: str) -> tuple[RowText, None]:
    return RowText.of([line for line in map(str.strip, text.split("\n")) if line and line[0] != "#"]), None


def render(alignment: Alignment) -> str:
    return "\n".join(alignment.rows()) + "\n"
