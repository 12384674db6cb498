"""A study's stored results, as one tidy table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.io.files import PathLike, write_text
from ..core.io.tables import as_plain_text
from .store import Store

Table = Any
"""A pandas DataFrame, whose annotations lose track of what indexing returns."""


@dataclass(frozen=True, eq=False)
class Study:
    """table: a row for each data set, method and correction. failures: the fits that have no result."""

    folder: Path
    spec: dict[str, Any]
    table: Table
    failures: list[dict[str, str]]

    @classmethod
    def load(cls, folder: PathLike) -> "Study":
        """From the folder alone, finished or not."""
        import pandas as pd

        store, rows, failures = Store(Path(folder)), [], []
        index = store.index()
        for data in index["datasets"]:
            for method, key in data.pop("methods").items():
                if result := store.result(key):
                    rows += [data | {"method": method} | own | result["shared"] for own in result["corrections"]]
                else:
                    error = index["failures"].get(key, "it has not run yet")
                    failures.append({"dataset": data["dataset"], "method": method, "error": error})
        return cls(store.folder, index["spec"], pd.DataFrame(rows), failures)

    @property
    def primary_metric(self) -> str:
        return self.spec["metrics"][0]

    def write_table(self) -> None:
        """As `results.csv`. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        table = self.table.drop(columns="curve", errors="ignore").map(as_plain_text)
        write_text(self.folder / "results.csv", table.to_csv(index=False))
