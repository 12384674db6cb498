"""A report as a list of blocks, which becomes HTML or Markdown. All text stays text in both."""

import base64
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Block(NamedTuple):
    kind: str
    content: Any


@dataclass
class Document:
    """figures: each figure's SVG by name. Markdown expects them as files in `figure_folder`."""

    title: str
    figure_folder: str = "figures"
    blocks: list[Block] = field(default_factory=list)
    figures: dict[str, bytes] = field(default_factory=dict)

    def add(self, kind: str, text: str) -> None:
        """A `heading`, `text`, `finding` or `note`."""
        self.blocks.append(Block(kind, text))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[Any]], links: Sequence[str] | None = None) -> None:
        """links: for each row's first cell, a page without its ending."""
        self.blocks.append(Block("table", (header, [[str(cell) for cell in row] for row in rows], links)))

    def figure(self, name: str, svg: bytes, caption: str) -> None:
        self.figures[name] = svg
        self.blocks.append(Block("figure", (name, caption)))

    def html(self) -> str:
        return template("document.html.jinja").render(document=self)

    def markdown(self) -> str:
        parts = [f"# {_escaped(self.title)}"]
        for kind, content in self.blocks:
            if kind == "table":
                header, rows, links = content
                cells = [list(map(_escaped, row)) for row in (header, *rows)]
                for row, link in zip(cells[1:], links or (), strict=False):
                    row[0] = f"[{row[0]}]({link}.md)"
                parts.append(
                    "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], ["---"] * len(header), *cells[1:]))
                )
            elif kind == "figure":
                parts.append(f"![]({self.figure_folder}/{content[0]}.svg)\n\n{_escaped(content[1])}")
            else:
                parts.append(
                    {"heading": "## {}", "finding": "**{}**", "note": "> {}"}.get(kind, "{}").format(_escaped(content))
                )
        return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#&!~$])", r"\\\1", " ".join(text.split()))


def data_uri(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def template(name: str, **filters: Callable[..., str]) -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters, data_uri=data_uri)
    return environment.get_template(name)
