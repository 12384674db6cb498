"""The figures of the main job's report."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..core.io import newick
from .labels import BLUE, CONDITIONS, ORANGE, PALETTE, SOURCES, VERMILION, correction_label
from .noise import interval
from .plotting import PER_COLUMN, WIDTH, band, margin
from .results import Results

_CONTACT_GREY, _COUPLED_GREY = "#b4b4b4", "#ececec"


def noise_by_source(results: Results, method: str) -> Figure:
    noise = {key: figure for key, figure in results.noise(method).items() if SOURCES[key].colour}
    figure = Figure((WIDTH, 3.2))
    bars, curves = figure.subplots(1, 2)
    for key, own in noise.items():
        name, _, colour = SOURCES[key]
        bars.barh(name, own["mean"], xerr=margin(own), color=colour, height=0.6, capsize=3)
        band(curves, own["curve"], str(colour), name)
    bars.invert_yaxis()
    bars.axvline(0, color="black", linewidth=0.8)
    bars.set(xlabel="Precision lost at the top L")
    curves.axhline(0, color="black", linewidth=0.8)
    # The first few predictions are all or nothing, and their intervals would set the scale.
    means = np.array([own["curve"]["mean"] for own in noise.values()])
    curves.set(xlabel=PER_COLUMN, ylabel="Precision lost", ylim=(means.min() - 0.08, means.max() + 0.08))
    return figure


def precision_curves(results: Results, method: str) -> Figure:
    figure = Figure((WIDTH, 4.6))
    grid = figure.subplots(2, len(results.conditions), sharex=True, sharey=True)
    for row, truth, name in zip(grid, ("contacts", "coupled"), ("contacts", "coupled pairs"), strict=True):
        true_couplings = results.data["truth"]["score"][truth]
        for axes, condition in zip(row, results.conditions, strict=True):
            for correction, colour in zip(results.data["corrections"], cycle(PALETTE)):
                curves = results.curves(condition, method, correction, truth)
                band(axes, interval(curves), colour, correction_label(correction))
            if truth == "contacts":
                band(axes, interval([true_couplings["curve"]]), "#555555", "true couplings", linestyle="--")
                axes.set_title(CONDITIONS[condition])
            axes.axhline(true_couplings["chance"], color="#555555", linestyle=":", label="chance")
            axes.set(ylim=(0, 1.02), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"])
        row[0].set_ylabel(f"Precision on {name}")
    figure.supxlabel(PER_COLUMN, fontsize=9)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure


def contact_maps(results: Results, method: str) -> Figure:
    truth = results.data["truth"]
    span, conditions = truth["span"], results.conditions
    kinds = np.zeros((span + 1, span + 1), int)
    for kind, name in enumerate(("coupled_pairs", "contact_pairs"), 1):
        first, second = np.array(truth[name], int).reshape(-1, 2).T
        kinds[first, second] = kinds[second, first] = kind
    figure = Figure((WIDTH, 7))
    grid = figure.subplots(2, 3, sharex=True, sharey=True).ravel()
    shades = ListedColormap(["white", _COUPLED_GREY, _CONTACT_GREY])
    marks = (("false", VERMILION, "x"), ("coupled, not in contact", ORANGE, "^"), ("contact", BLUE, "o"))
    size = np.clip((170 / span) ** 2 * 1.5, 4, 30)
    for axes, condition in zip(grid, conditions, strict=False):
        axes.imshow(kinds, cmap=shades, vmin=0, vmax=2, origin="lower", interpolation="none")
        for correction, flip in (("none", 1), ("entropy", -1)):
            row = results.rows("scores", condition=condition, method=method, correction=correction)[0]
            pairs = np.array(row["top_pairs"])[:, ::flip]
            for kind, (_, colour, marker) in enumerate(marks):
                chosen = pairs[kinds[pairs[:, 0], pairs[:, 1]] == kind]
                axes.scatter(*chosen.T, s=size, c=colour, marker=marker, linewidths=0.8 * (marker == "x"))
        axes.set(title=CONDITIONS[condition], xlim=(0.5, span + 0.5), ylim=(0.5, span + 0.5))
        axes.spines[:].set_visible(True)
    for axes in grid[len(conditions) :]:
        axes.set_visible(False)
    figure.supxlabel("Column", fontsize=9)
    figure.supylabel("Column", fontsize=9)
    handles = [
        Patch(color=_CONTACT_GREY, label="contact"),
        Patch(color=_COUPLED_GREY, label="coupled"),
        *(Line2D([], [], color=c, marker=m, linestyle="", label=f"predicted: {name}") for name, c, m in marks[::-1]),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=5)
    return figure


def fit_quality(results: Results) -> Figure:
    figure = Figure((WIDTH * 0.7, 3.1))
    titles = {"site_frequencies": "Site frequencies", "connected_correlations": "Connected correlations"}
    for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        family, sample = results.data["truth"]["fit_points"][key]
        axes.scatter(family, sample, s=4, color=BLUE, alpha=0.5, linewidths=0, rasterized=True)
        axes.axline((0, 0), slope=1, color="#555555", linestyle=":", linewidth=1)
        axes.set(title=title, xlabel="Family", ylabel="Fresh samples of the truth")
    return figure


def fold_and_trees(results: Results) -> Figure:
    figure = Figure((WIDTH, 3.2))
    trees, truth = results.data["trees"], results.data["truth"]
    grid = figure.add_gridspec(1, 1 + len(trees), width_ratios=[1.6] + [1] * len(trees))
    if truth["positions"]:
        _draw_fold(figure.add_subplot(grid[0], projection="3d"), truth)
    for place, (condition, text) in enumerate(trees.items(), 1):
        tree, axes = newick.parse(text), figure.add_subplot(grid[place])
        depths = tree.depths * results.rows("alignments", condition=condition)[0]["rate"]
        levels, children = np.zeros(len(depths)), np.bincount(tree.parents[1:], minlength=len(depths))
        levels[tree.leaves] = np.arange(len(tree))
        for node in range(len(depths) - 1, 0, -1):
            levels[tree.parents[node]] += levels[node] / children[tree.parents[node]]
        elbows = [
            [(depths[parent], levels[parent]), (depths[parent], levels[node]), (depths[node], levels[node])]
            for node, parent in enumerate(tree.parents[1:], 1)
        ]
        axes.add_collection(LineCollection(elbows, colors="#333333", linewidths=0.5))
        axes.autoscale()
        axes.set(title=CONDITIONS[condition], xlabel="Substitutions per site", yticks=[])
        axes.spines["left"].set_visible(False)
    return figure


def _draw_fold(axes: Any, truth: dict[str, Any]) -> None:
    points = np.array([point or [np.nan] * 3 for point in truth["positions"]])
    site_of = {column: site for site, column in enumerate(truth["columns"])}
    for first, second in truth["contact_pairs"]:
        if second - first >= truth["min_separation"]:
            axes.plot(*points[[site_of[first], site_of[second]]].T, color=ORANGE, linewidth=0.7, linestyle=":")
    axes.plot(*points.T, color=BLUE, linewidth=2, marker="o", markersize=min(6, 160 / len(points)))
    axes.set_box_aspect(np.nanmax(points, axis=0) - np.nanmin(points, axis=0) + 1, zoom=1.15)
    axes.view_init(18, -58)
    axes.set_axis_off()
    axes.set_title("Fold")
