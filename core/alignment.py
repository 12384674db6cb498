"""The alignment type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import progress
from .alphabet import INVALID, Alphabet, recognise
from .errors import PottsbenchError
from .numbering import Numbering
from .row_text import RowText

WEIGHT_IDENTITY = 0.8


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Alignment:
    """N named rows of L letter codes. It never changes, so its weights are computed once.

    Names need not be distinct; rows without names are called seq1, seq2 and so on. `given_weights`
    replace the usual ones.
    """

    codes: NDArray[np.uint8]
    alphabet: Alphabet
    names: tuple[str, ...]
    numbering: Numbering
    given_weights: NDArray[np.float64] | None

    def __init__(
        self,
        codes: NDArray[np.integer],
        alphabet: Alphabet,
        names: Sequence[str] | None = None,
        numbering: Numbering | None = None,
        given_weights: NDArray[np.float64] | None = None,
    ) -> None:
        if codes.ndim != 2 or codes.size == 0:
            raise PottsbenchError("an alignment needs at least one row and one column")
        if codes.min() < 0 or codes.max() > alphabet.gap:
            raise PottsbenchError(f"letter codes must lie between 0 and {alphabet.gap}")
        names = default_names(len(codes)) if names is None else tuple(names)
        numbering = numbering or Numbering.plain(codes.shape[1])
        if (len(names), len(numbering)) != codes.shape:
            raise PottsbenchError("an alignment needs one name for each row and one number for each column")
        if given_weights is not None:
            if np.shape(given_weights) != (len(codes),):
                raise PottsbenchError(f"there are {np.size(given_weights)} weights for {len(codes)} rows")
            if not (np.isfinite(given_weights).all() and np.min(given_weights) >= 0 and np.max(given_weights) > 0):
                raise PottsbenchError("weights must be numbers of 0 or more, and not all 0")
            vars(self)["weights"] = given_weights = np.array(given_weights, np.float64)
        own_codes = np.array(codes, np.uint8, order="C")
        own_codes.flags.writeable = False
        vars(self).update(
            codes=own_codes, alphabet=alphabet, names=names, numbering=numbering, given_weights=given_weights
        )

    @classmethod
    def from_rows(
        cls, rows: Sequence[str] | RowText, names: Sequence[str] | None = None, alphabet: Alphabet | str | None = None
    ) -> "Alignment":
        """Encode rows of text. The alphabet is recognised unless it is given."""

        def describe(row: int) -> str:
            return f"row {row + 1}" + (f" ({names[row][:40]})" if names and names[row] else "")

        text = rows if isinstance(rows, RowText) else RowText.of(rows)
        lengths = text.lengths
        if not text.characters:
            raise PottsbenchError("there are no sequences")
        length = int(np.sort(lengths)[len(lengths) // 2])
        if len(odd := np.flatnonzero(lengths != length)):
            usual = int(np.argmax(lengths == length))
            raise PottsbenchError(
                f"{describe(odd[0])} has {lengths[odd[0]]} columns, but {describe(usual)} has {length}"
            )
        alphabet = Alphabet.of(alphabet) if alphabet else recognise(text.characters)
        codes = text.characters.translate(alphabet.codes)
        if (position := codes.find(INVALID)) >= 0:
            (row, column), found = divmod(position, length), chr(text.characters[position])
            raise PottsbenchError(
                f"{describe(row)}, column {column + 1}: {found!r} is not in the alphabet {alphabet.letters}"
            )
        return cls(np.frombuffer(codes, np.uint8).reshape(-1, length), alphabet, names)

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"<Alignment of {len(self)} rows × {self.length} columns over {self.alphabet.letters}>"

    @property
    def length(self) -> int:
        return self.codes.shape[1]

    @property
    def gaps(self) -> NDArray[np.bool_]:
        return self.codes == self.alphabet.gap

    def rows(self, part: slice = slice(None)) -> list[str]:
        """The rows as text, in the original numbering: a dropped column is all gaps."""
        text = self.alphabet.decode(self.numbering.spread_rows(self.codes[part], self.alphabet.gap))
        span = self.numbering.span
        return [text[start : start + span] for start in range(0, len(text), span)]

    def distinct_names(self) -> tuple[str, ...]:
        """The names if each row has its own, and otherwise seq1, seq2 and so on."""
        return self.names if all(self.names) and len(set(self.names)) == len(self) else default_names(len(self))

    @cached_property
    def by_column(self) -> NDArray[np.uint8]:
        """The codes as (L, N), which is how the counting kernels read them."""
        return np.array(self.codes.T, order="C")

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Those given, or else `weights_at` 80 % identity."""
        return self.weights_at(WEIGHT_IDENTITY)

    def weights_at(self, identity: float) -> NDArray[np.float64]:
        """1 / the number of rows, itself included, with at least that identity to a row.

        A gap matches a gap, but columns with no residue at all do not count.
        """
        from ..engine.comparisons import neighbour_counts

        if not 0 <= identity <= 1:
            raise PottsbenchError(f"an identity must lie between 0 and 1, not {identity}")
        columns = self.without_empty_columns().by_column
        with progress.task("Weighting rows", 1) as advance:
            weights = 1 / neighbour_counts(columns, math.ceil(round(identity * len(columns), 6)), advance)
        weights.flags.writeable = False
        return weights

    def query_columns(self, query: str) -> "Alignment":
        """The columns where one row has a residue. It is the first row whose name, or first word, is `query`."""
        rows = [
            row for row, name in enumerate(self.names) if query in (name, *name.split()[:1], name.partition("/")[0])
        ]
        if not rows and query != "first":
            raise PottsbenchError(f"no row is named {query!r}; `first` means the first row")
        return self.select_columns(self.codes[rows[0] if rows else 0] != self.alphabet.gap)

    def select_rows(self, kept: NDArray[Any] | slice) -> "Alignment":
        names = [self.names[row] for row in np.arange(len(self))[kept].tolist()]
        weights = None if self.given_weights is None else self.given_weights[kept]
        return replace(self, codes=self.codes[kept], names=names, given_weights=weights)

    def select_columns(self, kept: NDArray[Any]) -> "Alignment":
        return replace(self, codes=self.codes[:, kept], numbering=self.numbering.select(kept))

    def restricted_to(self, numbering: Numbering) -> "Alignment":
        """Only the columns that a model of this family kept. An alignment of another width stays whole."""
        if numbering.span != self.numbering.span or numbering == self.numbering:
            return self
        codes = self.numbering.spread_rows(self.codes, self.alphabet.gap)[:, numbering.columns]
        return replace(self, codes=codes, numbering=numbering)

    def under(self, alphabet: Alphabet, numbering: Numbering) -> "Alignment":
        """In a model's letters and columns. The rows have either its original width, or just the columns it kept."""
        rows = self.restricted_to(numbering)
        if rows.length != len(numbering):
            raise PottsbenchError(f"the sequences have {self.length} columns, but the model has {numbering.span}")
        if set(rows.alphabet.residues) != set(alphabet.residues):
            raise PottsbenchError(f"the sequences are over {rows.alphabet.letters}, the model over {alphabet.letters}")
        codes = np.frombuffer((rows.alphabet.residues + "-").encode().translate(alphabet.codes), np.uint8)
        same = rows.alphabet.residues == alphabet.residues
        return replace(rows, codes=rows.codes if same else codes[rows.codes], alphabet=alphabet, numbering=numbering)

    def without_empty_columns(self) -> "Alignment":
        occupied = self.codes.min(axis=0) < self.alphabet.gap
        if not occupied.any():
            raise PottsbenchError("the alignment has only gaps")
        return self if occupied.all() else self.select_columns(occupied)

    def filter_gaps(self, *, max_row_gaps: float = 0.75, max_column_gaps: float = 0.5) -> "Alignment":
        """Drop rows, then columns, with a larger share of gaps. The defaults are the CCMgen paper's."""
        for limit in (max_row_gaps, max_column_gaps):
            if not 0 <= limit <= 1:
                raise PottsbenchError(f"a share of gaps must lie between 0 and 1, not {limit}")
        gaps = self.gaps
        rows = gaps.mean(axis=1) <= max_row_gaps
        if not rows.any():
            raise PottsbenchError(f"every row has more than {max_row_gaps:.0%} gaps")
        columns = gaps[rows].mean(axis=0) <= max_column_gaps
        if not columns.any():
            raise PottsbenchError(f"every column has more than {max_column_gaps:.0%} gaps")
        return self if rows.all() and columns.all() else self.select_rows(rows).select_columns(columns)

    def with_gaps_as(self, treatment: str) -> "Alignment":
        """The same rows, with gaps as `missing` data or as a `state`."""
        if treatment not in ("missing", "state"):
            raise PottsbenchError(f"gaps must be 'missing' or 'state', not {treatment!r}")
        alphabet = self.alphabet.with_gap_state() if treatment == "state" else self.alphabet.without_gap_state()
        return self if alphabet == self.alphabet else replace(self, alphabet=alphabet)


def default_names(count: int) -> tuple[str, ...]:
    return tuple([f"seq{number}" for number in range(1, count + 1)])
