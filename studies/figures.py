"""The figures of a study's report."""

from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..evaluate.labels import PALETTE, SOURCES
from ..evaluate.noise import interval
from ..evaluate.plotting import PER_COLUMN, WIDTH, band, margin, plain_log_axis
from .analysis import Table, entry_label, mean_of
from .metrics import METRICS

Entries = list[tuple[str, str, Table]]
"""A method, a correction, and their rows."""

_PANELS_ACROSS = 4


def _styled(entries: Entries) -> list[tuple[str, Table, str, dict[str, str]]]:
    """Colours repeat with other dashes and markers once the palette is used up."""
    looks = cycle(product(zip(("-", "--", ":"), "os^", strict=True), PALETTE))
    return [
        (entry_label(method, correction), rows, colour, {"linestyle": dash, "marker": marker})
        for (method, correction, rows), ((dash, marker), colour) in zip(entries, looks, strict=False)
    ]


def _panels(conditions: list[str]) -> tuple[Figure, dict[str, Any]]:
    down, across = -(-len(conditions) // _PANELS_ACROSS), min(len(conditions), _PANELS_ACROSS)
    figure = Figure((WIDTH, 1 + 2.5 * down))
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes in grid[len(conditions) :]:
        axes.set_visible(False)
    for axes, condition in zip(grid, conditions, strict=False):
        axes.set_title(condition)
    return figure, dict(zip(conditions, grid, strict=False))


def _finish(figure: Figure, x_label: str, y_label: str) -> Figure:
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=5)
    figure.supxlabel(x_label, fontsize=9)
    figure.supylabel(y_label, fontsize=9)
    return figure


def _conditions(entries: Entries) -> list[str]:
    return list(dict.fromkeys(condition for *_, rows in entries for condition in rows["condition"]))


def ranking(entries: Entries, metric: str) -> Figure:
    figure = Figure((WIDTH * 0.75, 0.8 + 0.22 * len(entries)))
    axes = figure.subplots()
    for place, (*_, rows) in enumerate(entries):
        if own := mean_of(rows, metric):
            axes.errorbar(own["mean"], place, xerr=margin(own), marker="o", color=PALETTE[0], capsize=2)
    axes.set_yticks(range(len(entries)), [entry_label(method, correction) for method, correction, _ in entries])
    axes.set(xlabel=METRICS[metric].label, ylim=(len(entries) - 0.5, -0.5))
    return figure


def precision_curves(entries: Entries) -> Figure:
    figure, panels = _panels(_conditions(entries))
    for label, rows, colour, look in _styled(entries):
        for condition, own in rows.groupby("condition"):
            band(panels[condition], mean_of(own, "curve") or {}, colour, label, linestyle=look["linestyle"])
    for condition, axes in panels.items():
        chance = np.nanmean([rows[rows["condition"] == condition]["chance"].mean() for *_, rows in entries])
        axes.axhline(chance, color="#777777", linestyle=":", linewidth=1, label="chance")
        axes.set(ylim=(0, 1.02))
    return _finish(figure, PER_COLUMN, "Precision")


def accuracy_against(entries: Entries, metric: str, column: str, label: str) -> Figure:
    """One point for each setting of a condition, or for each quarter of the truths if those vary more."""
    figure, panels = _panels(_conditions(entries))
    for name, rows, colour, look in _styled(entries):
        for condition, own in rows.dropna(subset=[column, metric]).groupby("condition"):
            quarters = np.ceil(4 * own[column].rank(method="max") / len(own))
            groups = sorted(
                (each for _, each in own.groupby("setting" if own["setting"].nunique() > 1 else quarters)),
                key=lambda each: each[column].mean(),
            )
            means = [mean_of(each, metric) or {} for each in groups]
            panels[condition].errorbar(
                [each[column].mean() for each in groups],
                [each["mean"] for each in means],
                list(map(margin, means)),
                color=colour,
                label=name,
                markersize=4,
                elinewidth=0.6,
                **look,
            )
    # An interval over two or three units can be many times as wide as everything else.
    drawn = np.concatenate([bar.lines[0].get_ydata() for axes in panels.values() for bar in axes.containers] or [[0]])
    figure.axes[0].set_ylim(drawn.min() - (room := 0.2 * np.ptp(drawn) + 0.01), drawn.max() + room)
    for axes in panels.values():
        if axes.dataLim.xmax > 8 * axes.dataLim.xmin > 0:
            plain_log_axis(axes.xaxis)
    return _finish(figure, label, METRICS[metric].label)


def accuracy_against_time(entries: Entries, metric: str) -> Figure:
    figure = Figure((WIDTH * 0.85, 4))
    axes = figure.subplots()
    for label, rows, colour, look in _styled(entries):
        if own := mean_of(rows, metric):
            axes.errorbar(
                rows["cpu_seconds"].median(),
                own["mean"],
                margin(own),
                color=colour,
                marker=look["marker"],
                linestyle="",
                label=label,
            )
    plain_log_axis(axes.xaxis)
    return _finish(figure, "Median CPU seconds for one alignment", METRICS[metric].label)


def noise_curves(noise: dict[str, dict[str, np.ndarray]]) -> Figure:
    """A panel for each title, with a curve for each of its sources."""
    figure, panels = _panels(list(noise))
    for title, sources in noise.items():
        for key, values in sources.items():
            if colour := SOURCES[key].colour:
                band(panels[title], interval(values), colour, SOURCES[key].name)
        panels[title].axhline(0, color="black", linewidth=0.8)
    # The first few predictions are all or nothing, and their intervals would set the scale.
    means = np.array([values.mean(axis=0) for sources in noise.values() for values in sources.values()])
    figure.axes[0].set_ylim(min(means.min(), 0) - 0.08, means.max() + 0.08)
    return _finish(figure, PER_COLUMN, "Precision lost")


def by_method(groups: list[tuple[str, str, Table]], metrics: list[str]) -> Figure:
    """A panel for each metric, with a row for each kind of alignment and method."""
    down, across = -(-len(metrics) // 3), min(len(metrics), 3)
    figure = Figure((WIDTH, down * (0.8 + 0.22 * len(groups))))
    panels = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    colours = dict(zip(dict.fromkeys(method for _, method, _ in groups), cycle(PALETTE), strict=False))
    for axes in panels[len(metrics) :]:
        axes.set_visible(False)
    for axes, metric in zip(panels, metrics, strict=False):
        for place, (_, method, rows) in enumerate(groups):
            if own := mean_of(rows, metric):
                axes.errorbar(own["mean"], place, xerr=margin(own), marker="o", color=colours[method], capsize=2)
        axes.set_yticks(range(len(groups)), [f"{condition}: {method}" for condition, method, _ in groups])
        axes.set(xlabel=METRICS[metric].label, ylim=(len(groups) - 0.5, -0.5))
        axes.grid(axis="y", color="#eeeeee")
    return figure
