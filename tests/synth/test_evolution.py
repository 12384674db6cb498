import numpy as np
import pytest
import reference
from reference import fit_p_value, index_of, random_model

from pottsbench.core import PottsbenchError, Tree
from pottsbench.core.equilibrium import Equilibrium
from pottsbench.synth import Identity, Meff, Neff, UnreachableError, binary_tree, evolve, sample, star_tree

TINY = random_model(3, 3)
PROTEIN_LIKE = random_model(40, 20, strength=0.4, density=0.15)


def rate_for(mean_updates, model=TINY):
    return mean_updates / model.length * Equilibrium.of(model).change_probability()


def test_independent_samples_match_enumeration():
    rows = sample(TINY, 100_000, seed=1).alignment.codes
    assert fit_p_value(index_of(rows, 3), reference.probabilities(TINY)) > 1e-3


@pytest.mark.parametrize(("mean", "leaves"), [(0.1, 200_000), (2.5, 100_000), (100_000, 1500)])
def test_leaves_match_the_matrix_exponential(mean, leaves):
    data = evolve(TINY, star_tree(leaves), rate=rate_for(mean), root="AAA", seed=1)
    outcomes = index_of(data.alignment.codes, 3)
    assert fit_p_value(outcomes, reference.branch_matrix(TINY, mean)[0]) > 1e-3
    assert data.record["updates"] == pytest.approx(mean * leaves, abs=4 * (mean * leaves) ** 0.5)
    if mean < 10:
        assert fit_p_value(outcomes, reference.branch_matrix(TINY, 1.1 * mean)[0]) < 1e-3


def test_sister_leaves_share_their_parent_and_lengths_add():
    cherries = 60_000
    inner = np.arange(1, cherries + 1)
    tree = Tree.from_parents(np.r_[-1, 0 * inner, inner, inner], np.r_[0, np.repeat([2, 0.5, 1], cherries)])
    outcomes = index_of(evolve(TINY, tree, rate=rate_for(1), root="AAA", seed=2).alignment.codes, 3)
    stem, left, right = (reference.branch_matrix(TINY, length) for length in (2, 0.5, 1))
    joint = np.einsum("p,pa,pb->ab", stem[0], left, right)
    assert fit_p_value(27 * outcomes[::2] + outcomes[1::2], joint.ravel()) > 1e-3


def test_the_change_probability_matches_enumeration():
    assert Equilibrium.of(TINY).change_probability() == pytest.approx(reference.change_probability(TINY), rel=0.01)


def test_substitutions_are_branch_length_times_rate():
    tree = binary_tree(100)
    counts = [evolve(PROTEIN_LIKE, tree, rate=0.7, seed=seed).record["substitutions"] for seed in range(100)]
    assert np.mean(counts) == pytest.approx(0.7 * tree.lengths.sum() * 40, rel=0.02)


@pytest.mark.parametrize("leaves", [1, 2, 3, 5, 8, 100, 1025])
def test_binary_trees_have_n_leaves_at_depth_one(leaves):
    tree = binary_tree(leaves)
    assert len(set(tree.leaf_names)) == leaves
    assert np.allclose(tree.depths[tree.leaves], 1)
    assert set(np.bincount(tree.parents[1:])) <= {0, min(leaves, 2)}


def test_rows_belong_to_the_leaves_they_are_named_after():
    tree = Tree.from_parents([-1, 0, 0, 1, 1], [0, 0, 50, 50, 0], ["", "", "far", "distant", "same"])
    data = evolve(PROTEIN_LIKE, tree, seed=1)
    is_root = {
        name: row == data.record["root"] for name, row in zip(data.alignment.names, data.alignment.rows(), strict=True)
    }
    assert is_root == {"same": True, "far": False, "distant": False}


@pytest.mark.parametrize("tree", [star_tree(500), binary_tree(500)], ids=["star", "binary"])
@pytest.mark.parametrize("target", [Neff(5), Meff(200), Identity(0.4), Neff(1)], ids=repr)
def test_targets_are_met_and_their_rate_repeats_them(tree, target):
    data = evolve(PROTEIN_LIKE, tree, diversity=target, seed=3)
    assert target.measure(data.alignment) == pytest.approx(target.value, rel=0.01)
    assert not data.record["near_saturation"]
    assert evolve(PROTEIN_LIKE, tree, rate=data.record["rate"], seed=3).alignment.rows() == data.alignment.rows()


@pytest.mark.parametrize("target", [Neff(19.9), Neff(0.5), Meff(900), Identity(0.01), Identity(1.5)], ids=repr)
def test_an_unreachable_target_gives_the_range(target):
    with pytest.raises(UnreachableError, match=r"cannot be reached: .* give [\d.]+ to [\d.]+"):
        evolve(PROTEIN_LIKE, binary_tree(300), diversity=target, seed=1)


def test_a_target_near_equilibrium_is_flagged():
    target = Neff(0.99 * Neff.of(sample(PROTEIN_LIKE, 3000, seed=1).alignment).value)
    assert evolve(PROTEIN_LIKE, star_tree(3000), diversity=target, seed=1).record["near_saturation"]


def test_the_seed_decides_everything_even_with_a_given_root():
    def rows(seed):
        return evolve(TINY, star_tree(50), root="ABC", seed=seed)

    unseeded = rows(None)
    assert rows(unseeded.record["seed"]).alignment.rows() == unseeded.alignment.rows()
    assert rows(1).alignment.rows() != rows(2).alignment.rows()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"root": "AB"}, "2 columns"),
        ({"root": "A-C"}, "column 2"),
        ({"rate": -1}, "at least 0"),
        ({"rate": 1e15}, "limit"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(PottsbenchError, match=message):
        evolve(TINY, star_tree(5), **options)
