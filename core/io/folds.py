"""Lists of contacts, and of lattice folds. Positions are 1-based."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ..errors import PottsbenchError
from ..folds import CONTACTS, LENGTH, POSSIBLE
from .files import PathLike, about, read_text
from .tables import data_rows, whole_number


def _positive_integers(path: PathLike, names: tuple[str, ...]) -> NDArray[np.int64]:
    """The first columns of a table, which may have a title and a header."""
    rows, values = data_rows(read_text(path)), []
    start = next((place for place, (_, fields) in enumerate(rows[:5]) if not fields[0][:1].isalpha()), 0)
    # A line with a number in it is data that has gone wrong, not a header.
    start = next(
        (place for place, (_, fields) in enumerate(rows[:start]) if len(fields) == len(names) and fields[-1].isdigit()),
        start,
    )
    for line, fields in rows[start:]:
        with suppress(ValueError):
            numbers = list(map(whole_number, fields[: len(names)]))
            if len(numbers) == len(names) and 0 < min(numbers) <= max(numbers) < 10**9:
                values.append(numbers)
                continue
        raise PottsbenchError(f"line {line}: expected {' '.join(names)}, as whole numbers from 1")
    return np.array(values)


def read_contact_list(path: PathLike) -> NDArray[np.int64]:
    """Lines `i j`, as 0-based pairs of shape (P, 2)."""
    with about(path):
        return np.unique(np.sort(_positive_integers(path, ("i", "j")) - 1), axis=0)


def read_folds(path: PathLike) -> NDArray[np.uint8]:
    """Lines `fold i j`, with folds numbered 1, 2, 3 and so on, as contacts of shape (F, 28, 2)."""
    with about(path):
        table = _positive_integers(path, ("fold", "i", "j")) - 1
        table[:, 1:].sort()
        folds, first, second = np.unique(table, axis=0).T
        is_bad = (second >= LENGTH) | ~POSSIBLE[first % LENGTH, second % LENGTH]
        if is_bad.any():
            k = is_bad.argmax()
            raise PottsbenchError(f"fold {folds[k] + 1}: residues {first[k] + 1} and {second[k] + 1} cannot touch")
        counts = np.bincount(np.minimum(folds, len(folds)))
        if (counts != CONTACTS).any():
            fold = (counts != CONTACTS).argmax()
            raise PottsbenchError(f"fold {fold + 1} has {counts[fold]} contacts, not {CONTACTS}")
        return np.stack([first, second], axis=1).astype(np.uint8).reshape(-1, CONTACTS, 2)
