"""Inference methods, corrections, and the contract that lets anyone add their own."""

from .contract import Context, Correction, Inference, Method
from .predict import Fit, fit, predict_contacts

__all__ = ["Context", "Correction", "Fit", "Inference", "Method", "fit", "predict_contacts"]
