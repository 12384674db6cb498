"""The main job's report: one HTML file that needs nothing else."""

from functools import partial
from typing import Any

from .document import data_uri, template
from .labels import CONDITIONS, SOURCES, correction_label, number, with_interval
from .noise import interval
from .results import Results


def render_report(results: Results) -> str:
    from . import figures, plotting

    def figure(name: str, *arguments: Any) -> str:
        return data_uri(plotting.render(partial(getattr(figures, name), results, *arguments), "svg")[0])

    def summary(rows: list[Any], path: str, digits: int = 3) -> str:
        """The mean of one value over rows, with its interval; `path` is like `contacts.precision.L`."""
        for key in path.split("."):
            rows = [row and row.get(key) for row in rows]
        if None in rows:
            return "–"
        return with_interval(interval(rows), digits)

    page = template(
        "report.html.jinja",
        summary=summary,
        with_interval=with_interval,
        correction_label=correction_label,
        number=number,
    )
    return page.render(results=results, figure=figure, CONDITIONS=CONDITIONS, SOURCES=SOURCES, **results.data)
