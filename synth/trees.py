"""Tree generators. Trees have depth 1 by default, and leaves named seq1, seq2 and so on."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..core import Tree
from ..core.errors import require_at_least, require_memory
from ..engine import streams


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


def yule_tree(leaves: int, *, seed: int | None = None, scaled: bool = True) -> Tree:
    """Pure birth, from the first split until just before one too many. Unless `scaled`, lineages split at rate 1."""
    return _random_tree(leaves, lambda lineages: lineages, streams.resolve_seed(seed), scaled)


def coalescent_tree(leaves: int, *, seed: int | None = None, scaled: bool = True) -> Tree:
    """Kingman's coalescent. Unless `scaled`, each pair of lineages merges at rate 1."""
    return _random_tree(leaves, lambda lineages: lineages * (lineages - 1) / 2, streams.resolve_seed(seed), scaled)


def _random_tree(
    leaves: int, event_rate: Callable[[NDArray[np.float64]], NDArray[np.float64]], seed: int, scaled: bool
) -> Tree:
    """Both processes split a uniformly chosen lineage each time, and differ only in the waits between splits."""
    from ..engine.draws import exponentials

    if leaves < 2:
        return star_tree(leaves)
    _check_size(leaves)
    waits = exponentials(streams.uniforms(seed, "waits", leaves - 1)) / event_rate(np.arange(2.0, leaves + 1))
    lineages, split = [0], []
    for event, chosen in enumerate(streams.integers(seed, "splits", leaves - 1, np.arange(1, leaves)).tolist()):
        split.append(lineages[chosen])
        lineages[chosen] = 2 * event + 1
        lineages.append(2 * event + 2)
    heights = np.zeros(2 * leaves - 1)
    heights[split] = np.cumsum(waits[::-1])[::-1]
    parents = np.append(-1, np.repeat(split, 2))
    return Tree.from_parents(parents, (heights[parents] - heights) / (heights[0] if scaled else 1))


GENERATORS: dict[str, Callable[[int, int], Tree]] = {
    "star": lambda leaves, _seed: star_tree(leaves),
    "binary": lambda leaves, _seed: binary_tree(leaves),
    "yule": lambda leaves, seed: yule_tree(leaves, seed=seed),
    "coalescent": lambda leaves, seed: coalescent_tree(leaves, seed=seed),
}
