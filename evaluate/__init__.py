"""Scores against a truth, the noise decomposition, and the report."""

from .ranking import Accuracy
from .report import render_report
from .results import Results
from .scoring import Score, recovery, score, score_on_structure

__all__ = ["Accuracy", "Results", "Score", "recovery", "render_report", "score", "score_on_structure"]
