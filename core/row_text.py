"""Rows of text before they are known to be an alignment."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SPACES = b" \t\n\r\f\v\xa0"
_INSERTS = (string.ascii_lowercase + ".").encode()


class RowText(NamedTuple):
    """All rows as one run of bytes, so that no step needs a loop over them."""

    characters: bytes
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Sequence[str]) -> "RowText":
        """White space is dropped. A character beyond Latin-1 becomes `&`, which no standard alphabet has."""
        rows = [row.replace("\n", "") for row in rows]  # the usual space, and quickest while each row is in cache
        characters = "".join(rows).encode("latin-1", "xmlcharrefreplace")
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        if len(characters) != lengths.sum():
            return cls.of(["".join(c if ord(c) < 256 else "&" for c in row) for row in rows])
        return cls(characters, lengths).without(_SPACES)

    def without(self, unwanted: bytes) -> "RowText":
        codes, characters, lengths = np.frombuffer(self.characters, np.uint8), self.characters, self.lengths
        found = [code for code in unwanted if code in characters]
        if not found:
            return self
        positions = np.flatnonzero(np.isin(codes, found, kind="table"))
        removed = np.diff(np.searchsorted(positions, np.cumsum(lengths)), prepend=0)
        return RowText(characters.translate(None, unwanted), lengths - removed)

    def without_inserts(self) -> "RowText":
        """Lower case and dots are inserts, unless the rows line up better with them than without."""
        is_lower = np.frombuffer(self.characters, np.uint8).max(initial=0) >= ord("a")
        is_mixed = is_lower and self.characters not in (self.characters.upper(), self.characters.lower())
        return self._unless_more_ragged(self.without(_INSERTS)) if is_mixed else self

    def without_final_stops(self) -> "RowText":
        """A final `*` ends a row, unless it stands in a column where other rows have letters."""
        if b"*" not in self.characters:
            return self
        codes, ends = np.frombuffer(self.characters, np.uint8), np.cumsum(self.lengths) - 1
        is_stop = (codes[ends] == ord("*")) & (self.lengths > 0)
        return self._unless_more_ragged(RowText(np.delete(codes, ends[is_stop]).tobytes(), self.lengths - is_stop))

    def _unless_more_ragged(self, other: "RowText") -> "RowText":
        return other if len(np.unique(other.lengths)) <= len(np.unique(self.lengths)) else self
