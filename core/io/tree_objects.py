"""Trees to and from DendroPy and ete3, and NEXUS through DendroPy."""

import math
import sys
from collections.abc import Callable
from typing import Any

from ..errors import PottsbenchError
from ..tree import Tree


def as_tree(source: Any) -> Tree:
    """Take our own tree, DendroPy's or ete3's."""
    if isinstance(source, Tree):
        return source
    if hasattr(source, "seed_node"):
        return _copy(
            source.seed_node,
            lambda node: (node.child_nodes(), node.edge.length, node.taxon.label if node.taxon else node.label),
        )
    if hasattr(source, "children") and hasattr(source, "dist"):
        return _copy(source, lambda node: (node.children, node.dist, node.name))
    raise PottsbenchError(f"expected a tree of pottsbench, DendroPy or ete3, not a {type(source).__name__}")


def _copy(root: Any, parts: Callable[[Any], tuple[list[Any], float | None, str | None]]) -> Tree:
    nodes, parents, lengths, labels = [root], [-1], [], []
    for index, node in enumerate(nodes):
        children, length, label = parts(node)
        nodes += children
        parents += [index] * len(children)
        lengths.append(math.nan if length is None else length)
        labels.append(label or "")
    return Tree.from_parents(parents, lengths, labels)


def to_dendropy(tree: Tree) -> Any:
    import dendropy

    taxa = {leaf: dendropy.Taxon(tree.labels[leaf]) for leaf in tree.leaves.tolist()}
    result = dendropy.Tree(
        taxon_namespace=dendropy.TaxonNamespace(list(taxa.values()), is_case_sensitive=True), is_rooted=True
    )
    nodes: list[Any] = [result.seed_node]
    nodes[0].label = tree.labels[0] or None
    for node in range(1, len(tree.parents)):
        name = {"taxon": taxa[node]} if node in taxa else {"label": tree.labels[node] or None}
        nodes.append(nodes[tree.parents[node]].new_child(edge_length=float(tree.lengths[node]), **name))
    return result


def to_ete(tree: Tree) -> Any:
    """Needs the `ete` extra."""
    import ete3

    nodes = [ete3.Tree(name=tree.labels[0], dist=0)]
    for node in range(1, len(tree.parents)):
        nodes.append(nodes[tree.parents[node]].add_child(name=tree.labels[node], dist=float(tree.lengths[node])))
    return nodes[0]


def parse_nexus(text: str) -> Tree:
    import dendropy

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + text.count("("))  # DendroPy recurses once for each level
    try:
        trees = dendropy.TreeList.get(
            data=text, schema="nexus", preserve_underscores=True, extract_comment_metadata=False
        )
    except Exception as error:  # malformed files raise many kinds
        raise PottsbenchError(f"this is not valid NEXUS ({error})") from error
    finally:
        sys.setrecursionlimit(limit)
    if len(trees) != 1:
        raise PottsbenchError(f"the file holds {len(trees)} trees, not one")
    return as_tree(trees[0])
