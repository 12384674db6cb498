"""The style that all figures share, and their files."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from ..core import PottsbenchError
from ..core.io.files import PathLike, write_bytes

WIDTH = 9.6
PER_COLUMN = "Predictions per column"

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "svg.hashsalt": "pottsbench",
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
}


def render(draw: Callable[[], Figure], *formats: str) -> list[bytes]:
    """Draw a figure in the style, and return it as `svg`, `pdf` or `png`."""
    buffers = [io.BytesIO() for _ in formats]
    with rc_context(_STYLE):
        figure = draw()
        for buffer, name in zip(buffers, formats, strict=True):
            figure.savefig(buffer, format=name, metadata={"Date" if name == "svg" else "CreationDate": None})
    return [buffer.getvalue() for buffer in buffers]


def check_figure_path(path: PathLike) -> str:
    """Returns the format that its ending names."""
    if (name := Path(path).suffix.lower()[1:]) not in ("svg", "pdf", "png"):
        raise PottsbenchError(f"{path}: a figure's name must end in .svg, .pdf or .png")
    return name


def save_figure(draw: Callable[[], Figure], path: PathLike) -> None:
    write_bytes(path, render(draw, check_figure_path(path))[0])


def band(axes: Any, curve: dict[str, Any], colour: str, label: str, **style: Any) -> None:
    """A curve over predictions per column, with its interval, from `noise.interval`."""
    per_column = np.arange(1, len(curve["mean"]) + 1) / len(curve["mean"])
    axes.plot(per_column, curve["mean"], color=colour, label=label, linewidth=1.5, **style)
    if curve["low"]:
        axes.fill_between(per_column, curve["low"], curve["high"], color=colour, alpha=0.13, linewidth=0)
    axes.set_xlim(0, 1)


def margin(figure: dict[str, Any]) -> float:
    """Half the width of an interval, or 0 if it has none."""
    return 0 if figure["high"] is None else figure["high"] - figure["mean"]


def plain_log_axis(axis: Any) -> None:
    """Ticks as ordinary numbers, since the style turns mathematical text off."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_data_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")
