"""Whole experiments, from a truth to a report."""

from .demo import demo
from .main_job import run

__all__ = ["demo", "run"]
