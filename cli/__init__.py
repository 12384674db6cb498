"""The command line: arguments, progress bars and messages."""

from .app import main

__all__ = ["main"]
