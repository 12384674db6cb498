"""Whole experiments, from a truth to a report."""

from .main_job import run

__all__ = ["run"]
