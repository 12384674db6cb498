"""The one kind of error that users are meant to see, and checks that raise it."""

import math
import os
from contextlib import suppress
from pathlib import Path

_LIBRARIES = 3e8  # the bytes that Python, NumPy and Numba take


class PottsbenchError(ValueError):
    """Bad input or an impossible request. The message is one line that names the place and the cause."""


def require_at_least(name: str, value: float, least: float) -> None:
    if not (math.isfinite(value) and value >= least):
        raise PottsbenchError(f"{name} must be at least {least:g}, not {value}")


def require_positive(name: str, value: float) -> None:
    if not (math.isfinite(value) and value > 0):
        raise PottsbenchError(f"{name} must be above 0, not {value}")


def memory_limit() -> float:
    """The bytes that this machine, or its container, has."""
    limit = math.inf
    with suppress(AttributeError):  # Windows has no sysconf
        limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        limit = min(limit, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return limit


def require_memory(size: float, job: str) -> None:
    """Refuse at once a job that cannot fit."""
    size += _LIBRARIES
    if size > (limit := memory_limit()):
        raise PottsbenchError(f"{job} needs about {size / 1e9:,.0f} GB of memory; there are {limit / 1e9:,.0f} GB")
