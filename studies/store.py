"""A study's folder: every truth, data set and result under its key, each written in one step."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import PottsbenchError
from ..core.io.files import earlier_output, write_json
from ..core.version import CREATOR

FORMAT_VERSION = 1
INDEX = "study.json"
OUTPUTS = ("results.csv", "report.html", "report.md", "figures/*", "families/*")


@dataclass(frozen=True)
class Store:
    folder: Path

    def truth(self, key: str) -> Path:
        return self.folder / "truths" / f"{key}.npz"

    def dataset(self, key: str) -> Path:
        return self.folder / "datasets" / key

    def result_file(self, key: str) -> Path:
        return self.folder / "results" / key[:2] / f"{key}.json"

    def result(self, key: str) -> dict[str, Any] | None:
        """None if it is missing, or was cut short by a power failure."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads(self.result_file(key).read_bytes())
        return None

    def write_index(self, **content: Any) -> None:
        write_json(self.folder / INDEX, {"format_version": FORMAT_VERSION, "creator": CREATOR, **content})

    def index(self) -> dict[str, Any]:
        try:
            index = json.loads((self.folder / INDEX).read_bytes())
            if index["format_version"] > FORMAT_VERSION:
                raise PottsbenchError(f"{self.folder}: study format {index['format_version']} needs a newer pottsbench")
        except (OSError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise PottsbenchError(f"{self.folder}: this is not a study's folder ({error})") from error
        return index

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time. What a killed run left half-written is removed."""
        from filelock import FileLock, Timeout

        earlier_output(self.folder, OUTPUTS, INDEX)
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise PottsbenchError(f"{self.folder}: another study is running in this folder") from None
        with lock:
            if (self.folder / INDEX).exists():
                self.index()
            for pattern in (".partial-*", "*/.partial-*", "results/*/.partial-*"):
                for partial in self.folder.glob(pattern):
                    shutil.rmtree(partial, ignore_errors=True) if partial.is_dir() else partial.unlink(missing_ok=True)
            yield
