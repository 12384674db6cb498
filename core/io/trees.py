"""Tree files."""

from ..tree import Tree
from . import newick
from .files import PathLike, about, read_text, write_text


def read_tree(path: PathLike) -> Tree:
    with about(path):
        return newick.parse(read_text(path))


def write_tree(tree: Tree, path: PathLike) -> None:
    write_text(path, newick.render(tree))
