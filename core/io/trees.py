"""Tree files."""

from ..tree import Tree
from . import newick
from .files import PathLike, about, read_text, suffix, write_text
from .tree_objects import parse_nexus

TREE_SUFFIXES = (".nwk", ".newick", ".tree", ".nex", ".nexus")


def read_tree(path: PathLike) -> Tree:
    """Read Newick or NEXUS, as rooted where the file has its outermost bracket."""
    with about(path):
        text = read_text(path)
        return parse_nexus(text) if text.lstrip()[:6].upper() == "#NEXUS" else newick.parse(text)


def write_tree(tree: Tree, path: PathLike) -> None:
    """Write NEXUS if the name ends in `.nex` or `.nexus`, and Newick otherwise."""
    text = newick.render(tree)
    if suffix(path) in (".nex", ".nexus"):
        text = f"#NEXUS\nbegin trees;\n  tree one = [&R] {text}end;\n"
    write_text(path, text)
