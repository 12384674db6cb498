"""Inference methods, corrections, and the contract that lets anyone add their own."""

from .check import check_method
from .contract import Context, Correction, Inference, Method
from .corrections import corrected_squares
from .likelihood import fit_marginals
from .pairing import Pairing, pair_paralogs
from .predict import Fit, fit, predict_contacts
from .reduction import Reduction
from .registry import Plugin, PluginError

__all__ = [
    "Context",
    "Correction",
    "Fit",
    "Inference",
    "Method",
    "Pairing",
    "Plugin",
    "PluginError",
    "Reduction",
    "check_method",
    "corrected_squares",
    "fit",
    "fit_marginals",
    "pair_paralogs",
    "predict_contacts",
]
