import dendropy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pottsbench.core import PottsbenchError, Tree, read_tree
from pottsbench.core.io import newick


@st.composite
def trees(draw):
    size = draw(st.integers(2, 25))
    parents = [-1, *(draw(st.integers(0, node - 1)) for node in range(1, size))]
    lengths = draw(st.lists(st.floats(0, 1e6), min_size=size, max_size=size))
    names = draw(st.lists(st.text("ab_ é'\"(),:;[]", max_size=4), min_size=size, max_size=size))
    return Tree.from_parents(parents, lengths, [f"{node}{name}." for node, name in enumerate(names)])


def depths_by_dendropy(text):
    tree = dendropy.Tree.get(data=text, schema="newick", preserve_underscores=True, suppress_leaf_node_taxa=True)
    tree.seed_node.edge.length = None
    return {leaf.label: leaf.distance_from_root() for leaf in tree.leaf_node_iter()}


def depths(tree):
    return dict(zip(tree.leaf_names, tree.depths[tree.leaves], strict=True))


@given(trees())
def test_round_trip(tree):
    text = newick.render(tree)
    again = newick.parse(text)
    assert (again.parents.tolist(), again.lengths.tolist()) == (tree.parents.tolist(), tree.lengths.tolist())
    assert again.labels == tree.labels
    assert depths(tree) == pytest.approx(depths_by_dendropy(text))


@pytest.mark.parametrize(
    "name",
    [
        "ccmgen_1atzA_rootname.nwk",
        "fasttree_PF00072_seed.nwk",
        "fasttree_qiime2.nwk",
        "iqtree_PF00014.treefile",
        "raxml_bipartitions.nwk",
    ],
)
def test_real_trees_agree_with_dendropy(shared, name):
    path = shared / "formats/trees" / name
    assert depths(read_tree(path)) == pytest.approx(depths_by_dendropy(path.read_text()))


def test_depth_is_no_limit():
    text = "(" * 30_000 + "a:1" + "".join(f",b{k}:1):1" for k in range(30_000)) + ";"
    assert np.max(newick.parse(newick.render(newick.parse(text))).depths) == 30_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a:1,b);", "leaf 'b' has no length"),
        ("((a:1,b:1):-2,c:1);", "starts with 'a' has the length -2"),
        ("(a:1,a:1);", "2 leaves are named 'a'"),
        ("(a:1,:1);", "leaf 2 has no name"),
        ("(a:1,\nb:x);", "line 2, character 3: a branch length"),
        ("((a:1,b:1):1", "ends before"),
        ("(a:1));", "brackets"),
        ("(a:1);(b:1);", "after its first tree"),
        (">a\nACD", "must start"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(PottsbenchError, match=message):
        newick.parse(text)
