"""The 103,346 folds of a chain of 27 residues that fills the 3 × 3 × 3 cube."""

import io
import itertools
from contextlib import suppress
from functools import cache

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from .errors import PottsbenchError
from .io.files import write_bytes

LENGTH = 27
CONTACTS = 28
BOND_LENGTH = 3.8
"""In Å, as between successive Cα atoms."""

_CELLS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
_ADJACENT = np.abs(_CELLS[:, None] - _CELLS).sum(axis=2) == 1
_SEPARATIONS = np.abs(np.arange(LENGTH)[:, None] - np.arange(LENGTH))

POSSIBLE = (_SEPARATIONS % 2 == 1) & (_SEPARATIONS >= 3)
"""The 156 pairs that touch in some fold: neighbouring cells differ in colour, as on a chessboard."""


@cache
def all_walks() -> NDArray[np.uint8]:
    """Each residue's cell in each fold, shape (103346, 27), in lexical order. Kept in the user's cache."""
    file = user_cache_path("pottsbench") / "walks-1.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(file)
    walks, buffer = _enumerate(), io.BytesIO()
    np.save(buffer, walks)
    with suppress(PottsbenchError):
        write_bytes(file, buffer.getvalue())
    return walks


def _enumerate() -> NDArray[np.uint8]:
    from ..engine.folds import filling_walks

    neighbours = np.array([[*np.flatnonzero(row), *[-1] * 6][:6] for row in _ADJACENT])
    moves = itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3))
    symmetries = np.array([(_CELLS[:, axes] * signs + 1) @ (9, 3, 1) for axes, signs in moves], np.int64)
    # A walk starts on the commoner colour: at a corner, or in the middle of a face.
    return np.concatenate(
        [filling_walks(start, neighbours, symmetries[symmetries[:, start] == start]) for start in (0, 4)]
    )


@cache
def all_folds() -> NDArray[np.uint8]:
    """Each fold's contacts, shape (103346, 28, 2), as sorted pairs i < j."""
    pairs, walks = np.argwhere(np.triu(POSSIBLE)).astype(np.uint8), all_walks()
    _, touching = np.nonzero(_ADJACENT[walks[:, pairs[:, 0]], walks[:, pairs[:, 1]]])
    return pairs[touching].reshape(-1, CONTACTS, 2)


def find_fold(contacts: NDArray[np.integer], among: NDArray[np.uint8]) -> int | None:
    """The index of the fold with exactly these contacts, listed in any order."""
    wanted = np.unique(np.sort(contacts), axis=0)
    if wanted.shape != (CONTACTS, 2):
        return None
    matches = np.flatnonzero((among == wanted).all(axis=(1, 2)))
    return int(matches[0]) if len(matches) else None


def positions(contacts: NDArray[np.integer]) -> NDArray[np.float64]:
    """The residues' positions in the fold with these contacts, shape (27, 3), in Å."""
    index = find_fold(contacts, all_folds())
    if index is None:
        raise PottsbenchError(f"these {len(contacts)} contacts are not the {CONTACTS} of any fold of the cube")
    return BOND_LENGTH * _CELLS[all_walks()[index]].astype(np.float64)
