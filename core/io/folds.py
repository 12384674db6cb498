"""Lists of contacts, and of lattice folds. Positions are 1-based."""

import numpy as np
from numpy.typing import NDArray

from ..errors import PottsbenchError
from ..folds import CONTACTS, LENGTH, POSSIBLE
from .files import PathLike, about, read_text
from .tables import data_rows


def _positive_integers(path: PathLike, names: tuple[str, ...]) -> NDArray[np.int64]:
    """The first columns of a table, which may have a header."""
    rows = data_rows(read_text(path))
    if len(rows) > 1 and rows[0][1][0][:1].isalpha():
        rows = rows[1:]
    values = [fields[: len(names)] for _, fields in rows]
    for (line, _), fields in zip(rows, values, strict=True):
        if len(fields) < len(names) or not all(each.isdecimal() and 0 < int(each[:20]) < 10**9 for each in fields):
            raise PottsbenchError(f"line {line}: expected {' '.join(names)}, as whole numbers from 1")
    return np.array([list(map(int, fields)) for fields in values])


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
