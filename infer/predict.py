"""Running a method, then a correction."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..core import Alignment, PottsbenchError, PottsModel, Prediction, meff
from ..core.statistics import consensus
from ..engine.streams import derive_seed, resolve_seed
from .contract import Context, Correction, Inference, Mask, Method, Scores
from .registry import Plugin, PluginError

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Fit:
    """A method's result on one alignment, ready for any number of corrections."""

    method: str
    inference: Inference
    context: Context
    details: dict[str, Any]

    @property
    def model(self) -> PottsModel:
        if self.inference.model is None:
            raise PottsbenchError(f"{self.method} gives scores only, not a model")
        return self.inference.model

    def predict(self, correction: str | Correction | Plugin = "apc", **parameters: Any) -> Prediction:
        plugin, alignment = Plugin.find("correction", correction), self.context.alignment
        corrected = plugin(self.inference.scores.copy(), self.context, **plugin.checked(parameters))
        scores = alignment.numbering.spread_matrix(_checked_scores(corrected, plugin, alignment.length), np.nan)
        details = self.details | {"correction": plugin.name}
        return Prediction(scores, consensus(alignment), self.inference.model, details)


def fit(
    alignment: Alignment,
    method: str | Method | Plugin = "pcd",
    *,
    mask: Mask | None = None,
    gaps: str | None = None,
    seed: int | None = None,
    checkpoint: Path | None = None,
    **parameters: Any,
) -> Fit:
    """Run a method. Columns with no residue at all are left out.

    mask: (L, L), the pairs that may be coupled. gaps: `missing` or `state`; by default, as the alignment has them.
    checkpoint: a file in which a long fit saves its state, and from which it resumes. It is removed at the end.
    """
    plugin, seed = Plugin.find("method", method), resolve_seed(seed)
    parameters = plugin.checked(parameters)
    occupied = (alignment.with_gaps_as(gaps) if gaps else alignment).without_empty_columns()
    if occupied.length < 2:
        raise PottsbenchError("an alignment needs at least two columns to have couplings")
    if checkpoint and not plugin.takes("checkpoint"):
        raise PottsbenchError(f"{plugin.name} takes no checkpoint")
    supplied = {}
    if mask is not None:
        if not plugin.takes("mask"):
            raise PottsbenchError(f"{plugin.name} cannot be held to a mask")
        if mask.shape != (alignment.length,) * 2:
            raise PottsbenchError(f"a mask of shape {mask.shape} does not fit {alignment.length} columns")
        kept = np.isin(alignment.numbering.columns, occupied.numbering.columns)
        supplied["mask"] = mask[np.ix_(kept, kept)].astype(bool)

    def run(rows: Alignment, seed: int, **more: Any) -> Inference:
        seeded = {"seed": seed} if plugin.takes("seed") else {}
        return _as_inference(plugin(rows, **parameters, **supplied, **seeded, **more), plugin, rows)

    inference = run(occupied, seed, **({"checkpoint": Path(checkpoint)} if checkpoint else {}))
    if checkpoint:
        Path(checkpoint).unlink(missing_ok=True)
    if inference.diagnostics.get("converged") is False:
        _logger.warning("%s did not converge: %s.", plugin.name, inference.diagnostics.get("reason", "no reason given"))
    details = {
        "method": plugin.name,
        "parameters": parameters,
        "seed": seed if plugin.takes("seed") else None,
        "n": len(occupied),
        "meff": meff(occupied),
        **inference.diagnostics,
    }
    return Fit(
        plugin.name,
        inference,
        Context(occupied, inference.model, run, derive_seed(seed, "correction")),
        details,
    )


def predict_contacts(
    alignment: Alignment,
    method: str | Method | Plugin = "plm",
    correction: str | Correction | Plugin = "apc",
    *,
    gaps: str | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> Prediction:
    """Score every pair of columns. Each of the `parameters` goes to the method or correction that has it."""
    corrector = Plugin.find("correction", correction)
    for_correction = {name: parameters.pop(name) for name in corrector.parameters if name in parameters}
    for_correction = corrector.checked(for_correction)
    return fit(alignment, method, gaps=gaps, seed=seed, **parameters).predict(corrector, **for_correction)


def _as_inference(result: Any, plugin: Plugin, alignment: Alignment) -> Inference:
    if isinstance(result, PottsModel):
        result = Inference.of(result)
    elif not isinstance(result, Inference):
        result = Inference(result)
    scores, model = _checked_scores(result.scores, plugin, alignment.length), result.model
    if model and model.numbering != alignment.numbering:
        model = model.renumbered(alignment.numbering)
    return replace(result, scores=scores, model=model)


def _checked_scores(result: Any, plugin: Plugin, length: int) -> Scores:
    try:
        scores = np.array(result, np.float64)
    except (TypeError, ValueError):
        raise PluginError(f"{plugin.name} returned a {type(result).__name__}, not scores") from None
    if scores.shape != (length, length):
        raise PluginError(f"{plugin.name} returned scores of shape {scores.shape}, not {(length, length)}")
    np.fill_diagonal(scores, 0)
    if not np.isfinite(scores).all():
        raise PluginError(f"{plugin.name} returned scores that are NaN or infinite")
    if not np.allclose(scores, scores.T, atol=1e-5 * np.abs(scores).max()):
        raise PluginError(f"{plugin.name} returned scores that are not symmetric")
    return (scores + scores.T) / 2
