"""Tree generators. Every tree has depth 1, with its leaves named seq1, seq2 and so on."""

import numpy as np

from ..core import Tree
from ..core.errors import require_at_least, require_memory


def _check_size(leaves: int) -> None:
    require_at_least("the number of leaves", leaves, 1)
    require_memory(400 * leaves, f"a tree of N = {leaves:,}")


def star_tree(leaves: int) -> Tree:
    """Every leaf hangs from the root."""
    _check_size(leaves)
    return Tree.from_parents(np.append(-1, np.zeros(leaves, np.int32)), np.ones(leaves + 1))


def binary_tree(leaves: int) -> Tree:
    """Each clade splits as evenly as it can, at equal intervals. Leaves that stop early get a longer branch."""
    if leaves < 3:
        return star_tree(leaves)
    _check_size(leaves)
    splits = (leaves - 1).bit_length()
    parents, lengths = [np.array([-1])], [np.zeros(1)]
    sizes, first = np.array([leaves]), 0
    for level in range(splits):
        clades = np.flatnonzero(sizes > 1)
        parents.append(np.repeat(first + clades, 2))
        first, halves = first + len(sizes), sizes[clades] // 2
        sizes = np.stack([sizes[clades] - halves, halves], axis=1).ravel()
        lengths.append(np.where(sizes > 1, 1, splits - level) / splits)
    return Tree.from_parents(np.concatenate(parents), np.concatenate(lengths))
