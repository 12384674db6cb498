"""Newick trees. Both directions are loops, so depth is no limit."""

import math
import re

import numpy as np

from ..errors import PottsbenchError
from ..tree import Tree

_TOKEN = re.compile(r"""\[[^\]]*\]|'(?:[^']|'')*'|"[^"]*"|[^\s()\[\]',:;](?:[^()\[,:;\n]*[^\s()\[,:;])?|\S""")
_PLAIN_LABEL = re.compile(r"""[^\s()\[\]'",:;]*""")


def parse(text: str) -> Tree:
    """Read one tree. Comments are skipped, and underscores stay underscores."""
    parents, lengths, labels = [-1], [math.nan], [""]
    node, previous = 0, ""

    def fault(match: re.Match[str], cause: str) -> PottsbenchError:
        line = text.count("\n", 0, match.start()) + 1
        column = match.start() - text.rfind("\n", 0, match.start())
        return PottsbenchError(f"line {line}, character {column}: {cause}, at {match[0][:30]!r}")

    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == "[" and len(token) > 1:
            continue
        if previous == ";":
            raise fault(match, "the file goes on after its first tree")
        if previous == "" and token != "(":
            raise fault(match, "a Newick tree must start with '('")
        if previous == ":":
            try:
                lengths[node], token = float(token), "length"
            except ValueError:
                raise fault(match, "a branch length is not a number") from None
        elif token in (",", ")") and node == 0:
            raise fault(match, "the brackets do not match")
        elif token == "," or (token == "(" and previous in ("", "(", ",")):
            parents.append(node if token == "(" else parents[node])
            lengths.append(math.nan)
            labels.append("")
            node = len(parents) - 1
        elif token == ")":
            node = parents[node]
        elif token not in "(:;[]'" and previous in ("(", ",", ")"):
            labels[node], token = _unquoted(token), "label"
        elif token not in (":", ";") or (token, previous) == (":", "length"):
            raise fault(match, "this is not valid Newick")
        previous = token
    if node != 0 or previous == ":":
        raise PottsbenchError("the tree ends before all its brackets are closed")
    return Tree.from_parents(parents, lengths, labels)


def _unquoted(label: str) -> str:
    if len(label) > 1 and label[0] == label[-1] and label[0] in "'\"":
        label = label[1:-1].replace("''", "'")
    return label.replace("\n", " ").strip()


def _quoted(label: str) -> str:
    return label if _PLAIN_LABEL.fullmatch(label) else "'" + label.replace("'", "''") + "'"


def render(tree: Tree) -> str:
    """Lengths keep every digit, so that reading the text back gives the same tree."""
    labels = tree.labels if _PLAIN_LABEL.fullmatch("".join(tree.labels)) else list(map(_quoted, tree.labels))
    distinct, kinds = np.unique(tree.lengths, return_inverse=True)
    parents, lengths = [*tree.parents.tolist(), 0], np.array(list(map(repr, distinct.tolist())), object)[kinds].tolist()
    pieces = ["("]
    for node in range(1, len(lengths)):
        next_parent = parents[node + 1]
        if next_parent == node:
            pieces.append("(")
            continue
        pieces.append(f"{labels[node]}:{lengths[node]}")
        while (node := parents[node]) != next_parent:
            pieces.append(f"){labels[node]}:{lengths[node]}")
        pieces.append(",")
    pieces[-1] = f"){labels[0]};\n"
    return "".join(pieces)
