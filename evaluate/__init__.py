"""Scores of contacts and of whole models against a truth, the noise decomposition, and the reports."""

from .design import Design, design
from .effects import correlations, energies_of, score_mutations
from .fidelity import Fidelity, check_model
from .interface import Interface
from .model_report import report_on_model
from .ranking import Accuracy
from .report import render_report
from .results import Results
from .scoring import Score, recovery, score, score_on_structure

__all__ = [
    "Accuracy",
    "Design",
    "Fidelity",
    "Interface",
    "Results",
    "Score",
    "check_model",
    "correlations",
    "design",
    "energies_of",
    "recovery",
    "render_report",
    "report_on_model",
    "score",
    "score_mutations",
    "score_on_structure",
]
