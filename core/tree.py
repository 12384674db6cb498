"""The tree type."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .alignment import default_names
from .errors import PottsbenchError


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A rooted tree whose nodes are numbered depth first, in the order a Newick file opens them.

    parents: each node's parent, and -1 for the root, which is node 0.
    lengths: the branch above each node, and 0 for the root.
    labels: distinct names for the leaves; inner nodes may have any label, or "".
    Build one with `Tree.from_parents`.
    """

    parents: NDArray[np.int32]
    lengths: NDArray[np.float64]
    labels: tuple[str, ...]

    @classmethod
    def from_parents(
        cls,
        parents: Sequence[int] | NDArray[np.integer],
        lengths: Sequence[float] | NDArray[np.floating],
        labels: Sequence[str] | None = None,
    ) -> "Tree":
        """Take nodes in any order that puts each after its parent. If no leaf has a name, all get one."""
        from ..engine.trees import preorder_positions

        above = np.array(parents, np.int32)
        if len(above) < 2:
            raise PottsbenchError("a tree needs at least one branch")
        if len(lengths) != len(above) or (labels is not None and len(labels) != len(above)):
            raise PottsbenchError("a tree needs one parent, one length and one label for each node")
        if above[0] != -1 or not ((above >= 0) & (above < np.arange(len(above))))[1:].all():
            raise PottsbenchError("the root must come first, with parent -1, and every node after its parent")
        positions = preorder_positions(above)
        order = np.empty_like(positions)
        order[positions] = np.arange(len(positions))
        parents_in_order, lengths_in_order = positions[above[order]], np.array(lengths, np.float64)[order]
        parents_in_order[0], lengths_in_order[0] = -1, 0
        names = np.full(len(order), "", object) if labels is None else np.array(labels, object)[order]
        leaves = _leaves(parents_in_order)
        if labels is None or not any(names[leaves]):
            names[leaves] = default_names(len(leaves))
        else:
            _check_names(names[leaves].tolist())
        tree = cls(parents_in_order, lengths_in_order, tuple(names.tolist()))
        tree._check_lengths()
        return tree

    def _check_lengths(self) -> None:
        if len(bad := np.flatnonzero(~(np.isfinite(self.lengths) & (self.lengths >= 0)))):
            node, length = int(bad[0]), self.lengths[bad[0]]
            first_leaf = self.labels[self.leaves[np.searchsorted(self.leaves, node)]]
            place = f"leaf {first_leaf!r}" if node in self.leaves else f"the clade that starts with {first_leaf!r}"
            fault = "no length" if np.isnan(length) else f"the length {length:g}"
            raise PottsbenchError(f"the branch above {place} has {fault}; every branch needs a length of 0 or more")

    def __len__(self) -> int:
        """The number of leaves."""
        return len(self.leaves)

    def __repr__(self) -> str:
        return f"<Tree of {len(self)} leaves>"

    @cached_property
    def leaves(self) -> NDArray[np.int64]:
        return _leaves(self.parents)

    @property
    def leaf_names(self) -> list[str]:
        return [self.labels[leaf] for leaf in self.leaves.tolist()]

    @cached_property
    def depths(self) -> NDArray[np.float64]:
        """Each node's distance from the root."""
        from ..engine.trees import sum_from_root

        return sum_from_root(self.parents, self.lengths)

    @cached_property
    def generations(self) -> list[NDArray[np.int64]]:
        """The root's children, then theirs, and so on."""
        steps = replace(self, lengths=np.ones(len(self.parents))).depths.astype(np.int64)
        return np.split(np.argsort(steps, kind="stable"), np.cumsum(np.bincount(steps))[:-1])[1:]

    @property
    def inner_nodes(self) -> NDArray[np.int64]:
        return np.unique(self.parents[1:]).astype(np.int64)

    def with_named_ancestors(self) -> "Tree":
        """Unless every node has a name of its own, call the inner ones ancestor1 (the root), ancestor2, …"""
        if all(self.labels) and len(set(self.labels)) == len(self.labels):
            return self
        labels, prefix = list(self.labels), "ancestor"
        while any(name.startswith(prefix) for name in self.leaf_names):
            prefix = "_" + prefix
        for number, node in enumerate(self.inner_nodes.tolist(), 1):
            labels[node] = f"{prefix}{number}"
        return replace(self, labels=tuple(labels))

    def pruned(self, leaves: NDArray[np.integer]) -> "Tree":
        """The tree that joins some of the `leaves` (node numbers) to the root."""
        parents, visited, forks = self.parents.tolist(), {0}, {0}
        for node in leaves.tolist():
            while node not in visited:
                visited.add(node)
                node = parents[node]
            forks.add(node)
        kept = sorted(forks.union(leaves.tolist()))
        place, above = {node: index for index, node in enumerate(kept)}, [-1]
        for node in kept[1:]:
            while (node := parents[node]) not in place:
                pass
            above.append(place[node])
        depths = self.depths[kept]
        return Tree.from_parents(above, depths - depths[above], [self.labels[node] for node in kept])


def _leaves(parents: NDArray[np.int32]) -> NDArray[np.int64]:
    return np.flatnonzero(np.bincount(parents[1:], minlength=len(parents)) == 0)


def _check_names(names: list[str]) -> None:
    if "" in names:
        raise PottsbenchError(f"leaf {names.index('') + 1} has no name, while others have one")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise PottsbenchError(f"{count} leaves are named {name!r}; rows need distinct names")
