"""Where the columns of a filtered alignment or model stand in the original."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import PottsbenchError

MAX_LENGTH = 20_000


@dataclass(frozen=True, eq=False)
class Numbering:
    """`columns` are rising, 0-based positions among the `span` columns of the original."""

    columns: NDArray[np.int64]
    span: int

    def __post_init__(self) -> None:
        if self.span > MAX_LENGTH:
            raise PottsbenchError(f"L = {self.span:,} is above the limit of {MAX_LENGTH:,} columns")
        if (np.diff([-1, *self.columns.tolist(), self.span]) <= 0).any():
            raise PottsbenchError(f"column numbers must rise, and lie within the {self.span} original columns")

    def __len__(self) -> int:
        return len(self.columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Numbering) and self.span == other.span and np.array_equal(self.columns, other.columns)

    @classmethod
    def plain(cls, length: int) -> "Numbering":
        return cls(np.arange(min(length, MAX_LENGTH)), length)

    def select(self, kept: NDArray[Any]) -> "Numbering":
        return Numbering(self.columns[kept], self.span)

    def followed_by(self, other: "Numbering") -> "Numbering":
        return Numbering(np.append(self.columns, other.columns + self.span), self.span + other.span)

    def spread_rows(self, rows: NDArray[Any], fill: Any) -> NDArray[Any]:
        """(N, L) to (N, span), with `fill` in the dropped columns."""
        if len(self) == self.span:
            return rows
        full = np.full((len(rows), self.span), fill, rows.dtype)
        full[:, self.columns] = rows
        return full

    def spread_matrix(self, matrix: NDArray[Any], fill: Any) -> NDArray[Any]:
        """(L, L) to (span, span), with `fill` in the dropped rows and columns."""
        full = np.full((self.span, self.span), fill, matrix.dtype)
        full[np.ix_(self.columns, self.columns)] = matrix
        return full
