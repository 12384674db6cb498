"""The main job's report: one HTML file that needs nothing else."""

import base64
from pathlib import Path
from typing import Any

from .labels import CONDITIONS, SOURCES, correction_label, with_interval
from .noise import interval
from .results import Results


def render_report(results: Results) -> str:
    import jinja2

    from . import figures

    def figure(name: str, *arguments: Any) -> str:
        svg = figures.as_svg(getattr(figures, name), results, *arguments)
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    def summary(rows: list[Any], path: str, digits: int = 3) -> str:
        """The mean of one value over rows, with its interval; `path` is like `contacts.precision.L`."""
        for key in path.split("."):
            rows = [row and row.get(key) for row in rows]
        if None in rows:
            return "–"
        return with_interval(interval(rows if len(set(rows)) > 1 else rows[:1]), digits)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(summary=summary, with_interval=with_interval, correction_label=correction_label)
    template = environment.get_template("report.html.jinja")
    return template.render(results=results, figure=figure, CONDITIONS=CONDITIONS, SOURCES=SOURCES, **results.data)
