"""The saved state from which a long fit resumes."""

import hashlib
import io
import logging
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..core import PottsbenchError
from ..core.io.files import write_bytes
from ..core.version import __version__

_logger = logging.getLogger(__name__)

INTERVAL = 30.0
"""Seconds between saves."""


class Checkpoint:
    """One fit's file, or nothing if `path` is None. `inputs` are all that the fit's course depends on."""

    def __init__(self, path: Path | None, *inputs: Any) -> None:
        self._path, self._saved_at = path, time.monotonic()
        digest = hashlib.sha256(__version__.encode())
        for each in inputs if path else ():
            digest.update(np.ascontiguousarray(each).data if isinstance(each, np.ndarray) else repr(each).encode())
        self._fingerprint = digest.hexdigest()

    def load(self) -> dict[str, Any]:
        """The saved arrays, or none if there is no file yet."""
        if self._path is None or not self._path.exists():
            return {}
        try:
            with np.load(self._path, allow_pickle=False) as archive:
                state = dict(archive)
        except (ValueError, EOFError, TypeError, zipfile.BadZipFile):
            state = {}
        if state.pop("fingerprint", None) != self._fingerprint:
            raise PottsbenchError(
                f"{self._path}: this is no checkpoint of this fit, with these data, parameters and seed"
            )
        _logger.info("Resuming from %s.", self._path)
        return state

    def save_if_due(self, state: Callable[[], dict[str, Any]]) -> None:
        if self._path and time.monotonic() - self._saved_at >= INTERVAL:
            buffer = io.BytesIO()
            np.savez(buffer, fingerprint=self._fingerprint, **state())
            write_bytes(self._path, buffer.getvalue())
            self._saved_at = time.monotonic()
