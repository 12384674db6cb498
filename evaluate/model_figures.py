"""Figures of whole models: their samples, mutations and designs."""

from typing import Any

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..core import MutationEffects
from .design import GROUPS, Design
from .fidelity import DISTRIBUTIONS, MOMENTS, Fidelity
from .labels import BLACK, BLUE, PALETTE, VERMILION
from .plotting import WIDTH

_DRAWN = 3000
_SITES_ACROSS = 100
_BY_CHEMISTRY = "GAVLIMFYWCPSTNQDEHKR"


def _dots(axes: Any, x: NDArray[Any], y: NDArray[Any], colour: str = BLUE, **style: Any) -> None:
    axes.scatter(x, y, s=4, color=colour, alpha=0.4, linewidths=0, rasterized=True, **style)


def moments(fidelity: Fidelity) -> Figure:
    figure = Figure((WIDTH, 2.7))
    for axes, (name, title) in zip(figure.subplots(1, len(MOMENTS)), MOMENTS.items(), strict=True):
        x, y = (own.moments[name].ravel() for own in (fidelity.of_data, fidelity.of_samples))
        # Nearly all values are next to 0, so a random choice alone would show none of those that matter.
        largest = np.argpartition(-np.abs(x) - np.abs(y), min(_DRAWN, len(x) - 1))[:_DRAWN] if len(x) else []
        drawn = np.union1d(largest, np.arange(0, len(x), 1 + len(x) // _DRAWN)).astype(int)
        _dots(axes, x[drawn], y[drawn])
        axes.axline((0, 0), slope=1, color=BLACK, linewidth=0.7)
        axes.set(title=title, xlabel="Alignment")
        axes.locator_params(nbins=4)
    figure.axes[0].set_ylabel("Samples")
    return figure


def distributions(fidelity: Fidelity) -> Figure:
    figure = Figure((WIDTH, 2.7))
    for axes, (name, title) in zip(figure.subplots(1, 3), DISTRIBUTIONS.items(), strict=False):
        both = [own.distributions[name] for own in (fidelity.of_data, fidelity.of_samples)]
        every = np.concatenate([values for values, _ in both])
        is_count = every.dtype.kind == "i" and len(every)
        edges = np.arange(every.min() - 0.5, every.max() + 1) if is_count else np.histogram_bin_edges(every, 50)
        for (values, weights), label, colour, dash in zip(
            both, ("Alignment", "Samples"), (BLACK, VERMILION), ("-", "--"), strict=True
        ):
            shares = np.histogram(values, edges, weights=weights)[0] / (weights.sum() or 1)
            axes.stairs(shares, edges, color=colour, linestyle=dash, linewidth=1.3, label=label)
        axes.set_xlabel(title)
    figure.axes[0].set_ylabel("Share")
    figure.axes[0].legend()
    return figure


def components(fidelity: Fidelity) -> Figure:
    figure, rng = Figure((WIDTH * 0.75, 3.3)), np.random.default_rng(0)
    panels = zip(figure.subplots(1, 2, sharex=True, sharey=True), (fidelity.of_data, fidelity.of_samples), strict=True)
    for (axes, own), title, colour in zip(panels, ("Alignment", "Samples"), (BLACK, VERMILION), strict=True):
        (x, weights), (y, _) = own.distributions["component_1"], own.distributions["component_2"]
        drawn = rng.choice(len(x), _DRAWN, p=weights / weights.sum())
        _dots(axes, x[drawn], y[drawn], colour)
        axes.set(title=title, xlabel=DISTRIBUTIONS["component_1"])
    figure.axes[0].set_ylabel(DISTRIBUTIONS["component_2"])
    return figure


def heat_map(effects: MutationEffects) -> Figure:
    """Every single substitution. A dot marks the wild type."""
    residues = effects.model.alphabet.residues
    letters = _BY_CHEMISTRY if set(residues) == set(_BY_CHEMISTRY) else residues
    sites, order = np.flatnonzero(effects.wild_type < len(residues)), [residues.index(each) for each in letters]
    values, starts = effects.singles[sites][:, order].T, range(0, len(sites), _SITES_ACROSS)
    limit = float(np.quantile(np.abs(values), 0.98)) or 1
    figure = Figure((WIDTH, len(starts) * (0.5 + 0.11 * max(len(letters), 8))))
    panels = figure.subplots(len(starts), squeeze=False)[:, 0]
    style = {"cmap": "RdBu_r", "norm": TwoSlopeNorm(0, -limit, limit)}
    for axes, start in zip(panels, starts, strict=True):
        own = sites[start : start + _SITES_ACROSS]
        axes.imshow(values[:, start : start + _SITES_ACROSS], aspect="auto", interpolation="nearest", **style)
        axes.scatter(range(len(own)), np.argsort(order)[effects.wild_type[own]], s=5, color=BLACK, linewidths=0)
        ticks = np.flatnonzero(effects.positions[own] % (10 if len(sites) > 30 else 2) == 0)
        axes.set_xticks(ticks, effects.positions[own][ticks])
        axes.set_yticks(range(len(letters)), list(letters), fontsize=6)
        axes.set(xlim=(-0.5, min(len(sites), _SITES_ACROSS) - 0.5), ylabel="New letter")
    panels[-1].set_xlabel("Position")
    figure.colorbar(panels[0].images[0], ax=panels, label="Change in energy", extend="both", fraction=0.02)
    return figure


def folding(design: Design) -> Figure:
    figure = Figure((WIDTH, 3.3))
    left, right = figure.subplots(1, 2)
    for (group, label), colour, dash in zip(GROUPS.items(), PALETTE, ("-", "--", "-.", ":"), strict=False):
        left.ecdf(design.p_nat[group], complementary=True, color=colour, linestyle=dash, label=label)
        _dots(right, design.energies[group][:_DRAWN], design.p_nat[group][:_DRAWN], colour)
    left.axvline(design.threshold, color=BLACK, linewidth=0.6)
    left.set(xlabel="P_nat", ylabel="Share of sequences above it", xlim=(0, 1))
    right.set(xlabel="Energy in the model", ylabel="P_nat")
    figure.legend(loc="outside upper center", ncols=4)
    return figure
