"""One row a line with no names, as PSICOV and CCMpred use."""

from ..alignment import Alignment


def parse(text: str) -> tuple[list[str], None]:
    lines = ("".join(line.split()) for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("#")], None


def render(alignment: Alignment) -> str:
    return "\n".join(alignment.rows()) + "\n"
