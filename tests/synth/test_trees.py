import shutil
import subprocess

import dendropy
import ete3
import numpy as np
import pytest
from reference import random_model
from scipy.cluster import hierarchy
from scipy.spatial import distance

from pottsbench.core import PROTEIN, Alignment, as_tree, describe, read_tree, to_dendropy, to_ete, write_tree
from pottsbench.core.io import newick
from pottsbench.synth import Scenario, coalescent_tree, evolve, random_truth, twin, yule_tree


def cherries(tree):
    return (np.bincount(tree.parents[tree.leaves]) == 2).sum()


@pytest.mark.parametrize(
    ("generator", "waits"),
    [(yule_tree, 1 / np.arange(2, 13)), (coalescent_tree, 2 / np.arange(2, 13) / np.arange(1, 12))],
)
def test_depth_and_balance_match_theory(generator, waits):
    trees = [generator(12, seed=seed, scaled=False) for seed in range(3000)]
    depths = [tree.depths.max() for tree in trees]
    assert np.mean(depths) == pytest.approx(waits.sum(), rel=0.03)
    assert np.var(depths) == pytest.approx(np.square(waits).sum(), rel=0.15)
    assert np.mean([cherries(tree) for tree in trees]) == pytest.approx(12 / 3, rel=0.02)
    left_sizes = [(tree.leaves < np.flatnonzero(tree.parents == 0)[1]).sum() for tree in trees]
    assert np.allclose(np.bincount(left_sizes)[1:] / 3000, 1 / 11, atol=0.02)
    scaled = generator(500, seed=1)
    assert np.allclose(scaled.depths[scaled.leaves], 1)


def test_other_libraries_and_nexus_keep_a_tree_unchanged(tmp_path):
    tree = yule_tree(30, seed=1).with_named_ancestors()
    text = newick.render(tree)
    write_tree(tree, tmp_path / "t.nex")
    for again in (
        as_tree(ete3.Tree(text, format=1)),
        as_tree(to_ete(tree)),
        as_tree(to_dendropy(tree)),
        read_tree(tmp_path / "t.nex"),
    ):
        assert newick.render(again) == text


def test_pruning_keeps_the_distances():
    tree = coalescent_tree(40, seed=1)
    whole, pruned = to_ete(tree), to_ete(tree.pruned(tree.leaves[::7]))
    for name in set(pruned.get_leaf_names()) - {"seq8"}:
        assert pruned.get_distance("seq8", name) == pytest.approx(whole.get_distance("seq8", name))


@pytest.mark.skipif(not shutil.which("fasttree"), reason="needs FastTree")
def test_fasttree_recovers_the_tree(tmp_path):
    tree = yule_tree(64, seed=1)
    evolve(random_truth(400, strength=0.1, seed=1), tree, rate=0.2, seed=1).write(tmp_path / "data")
    found = subprocess.run(
        ["fasttree", "-quiet", tmp_path / "data/alignment.fasta"], capture_output=True, text=True, check=True
    )
    taxa = dendropy.TaxonNamespace()
    true, inferred = (
        dendropy.Tree.get(data=text, schema="newick", taxon_namespace=taxa, rooting="force-unrooted")
        for text in (newick.render(tree), found.stdout)
    )
    assert len(dendropy.calculate.treecompare.find_missing_bipartitions(true, inferred)) <= 61 / 4
    assert inferred.length() == pytest.approx(0.2 * tree.lengths.sum(), rel=0.25)


def test_clustering_matches_scipy():
    rng = np.random.default_rng(1)
    codes = np.where(rng.random((40, 3000)) < 0.3, 20, rng.integers(4, size=(40, 3000)))
    _, heights = twin._cluster(Alignment(codes, PROTEIN))
    plain = distance.pdist(codes, lambda a, b: (a != b)[(a < 20) & (b < 20)].mean())
    assert np.allclose(np.sort(heights), hierarchy.average(plain)[:, 2], atol=1e-6)


@pytest.mark.parametrize("limit", [1000, 300])
def test_a_twin_has_its_familys_diversity_and_gaps(monkeypatch, limit):
    monkeypatch.setattr(twin, "ALL_PAIRS_UP_TO", limit)
    original = evolve(random_model(100, 20, strength=0.2, density=0.05), yule_tree(600, seed=1), rate=0.8, seed=1)
    codes = original.alignment.codes.copy()
    codes[:200, :10] = 20
    family = Alignment(codes, original.alignment.alphabet, original.alignment.names)
    data = Scenario(original.truth, "family", like=family, copy_gaps=True)(2)
    order = [family.names.index(name) for name in data.alignment.names]
    assert np.array_equal(data.alignment.gaps, family.gaps[order])
    for name in ("neff", "meff", "identity"):
        assert data.diversity[name] == pytest.approx(describe(family)[name], rel=0.12)
