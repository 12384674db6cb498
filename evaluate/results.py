"""The results of the main job, as `results.json` holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .labels import CONDITIONS, SOURCES, with_interval
from .noise import decompose

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Results:
    """A view of the JSON values. Its lists `alignments` and `scores` are tidy tables."""

    data: dict[str, Any]

    @property
    def conditions(self) -> list[str]:
        return [name for name in CONDITIONS if self.rows("alignments", condition=name)]

    @property
    def synthetic_conditions(self) -> list[str]:
        return [name for name in self.conditions if name != "real"]

    def rows(self, table: str, **wanted: Any) -> list[dict[str, Any]]:
        return [row for row in self.data[table] if wanted.items() <= row.items()]

    def curves(self, condition: str, method: str, correction: str, truth: str = "contacts") -> NDArray[np.float64]:
        """Precision against `contacts` or `coupled` pairs, with shape (replicates, L)."""
        rows = self.rows("scores", condition=condition, method=method, correction=correction)
        return np.array([row[truth]["curve"] for row in rows])

    def noise(self, method: str, truth: str = "contacts") -> dict[str, dict[str, Any]]:
        return decompose(
            {
                (condition, correction): self.curves(condition, method, correction, truth)
                for condition in self.synthetic_conditions
                for correction in ("none", "entropy")
            }
        )

    def finding(self) -> str:
        method = self.data["methods"][0]
        noise = self.noise(method)
        entropy, phylogeny, twin = (
            with_interval(noise[name], 2) for name in ("entropic", "phylogenetic", "phylogenetic_twin")
        )
        return (
            f"On {self.data['name']}, the precision of {method} at the top L loses {entropy} to entropy and "
            f"{phylogeny} to phylogeny on a binary tree, or {twin} on the family's own tree with its gaps."
        )

    def __str__(self) -> str:
        methods = self.data["methods"]
        noise = [self.noise(method) for method in methods]
        lines = [
            self.finding(),
            "",
            f"{'precision lost to':<24}" + "".join(f"{name:>18}" for name in methods),
        ]
        for key in noise[0]:
            if SOURCES[key].colour:
                lines.append(
                    f"{SOURCES[key].name.lower():<24}" + "".join(f"{with_interval(own[key]):>18}" for own in noise)
                )
        return "\n".join(lines)
