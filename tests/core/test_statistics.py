import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pottsbench.core import RNA, Alignment, PottsbenchError, describe, identity
from pottsbench.core.statistics import all_pairs, pair_counts, site_frequencies


def related_rows(rows, length, seed, gaps=0.1):
    rng = np.random.default_rng(seed)
    codes = np.where(rng.random((rows, length)) < 0.1, rng.integers(4, size=(rows, length)), 1)
    codes[1:][rng.random((rows - 1, length)) < gaps] = 4
    return Alignment(codes, RNA)


@given(st.sampled_from([1, 2, 63, 65, 513, 600]), st.sampled_from([1, 5, 10, 35, 253, 600]), st.integers(0, 9))
def test_weights_match_their_definition(rows, length, seed):
    alignment = related_rows(rows, length, seed, gaps=0.03)
    near = [(5 * (alignment.codes == row).sum(axis=1) >= 4 * length).sum() for row in alignment.codes]
    assert np.array_equal(alignment.weights, 1 / np.array(near))


@pytest.mark.parametrize(("rows", "length", "gaps"), [(70, 3, 0.6), (530, 9, 0.2), (20, 700, 0.1), (40, 9, 0)])
def test_identity_matches_its_definition(rows, length, gaps):
    alignment = related_rows(rows, length, 1, gaps)
    pairs = ((a == b)[(a < 4) & (b < 4)] for a, b in itertools.combinations(alignment.codes, 2))
    assert identity(alignment) == pytest.approx(np.mean([same.mean() for same in pairs if len(same)]))


def test_frequencies_leave_gaps_out():
    alignment = related_rows(50, 6, 2)
    one_hot, weights, pairs = np.eye(5)[alignment.codes][..., :4], np.linspace(0.1, 1, 50), all_pairs(6)
    sites = np.einsum("n,nia->ia", weights, one_hot)
    joint = np.einsum("n,nia,njb->ijab", weights, one_hot, one_hot)[pairs[:, 0], pairs[:, 1]]
    assert np.allclose(site_frequencies(alignment, weights), sites / sites.sum(axis=1, keepdims=True))
    assert np.allclose(pair_counts(alignment, pairs, weights), joint)


def test_the_figures_of_1atzA(family, shared):
    expected = {"n": 3068, "length": 75, "neff": 5.8355, "meff": 1149.4358, "neff_ccmgen": 5.4918}
    figures = describe(family)
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=2e-4)
    assert figures["identity"] == pytest.approx(0.279, abs=5e-4)
    assert np.allclose(family.weights, np.loadtxt(shared / "reference/1atzA.weights.txt"), atol=1e-6)


def test_one_row_has_defined_measures():
    figures = describe(Alignment.from_rows(["ACD-F"]))
    assert (figures["neff"], figures["meff"], figures["identity"]) == (1, 1, 1)


def test_gap_filters_drop_rows_first_and_keep_the_numbering():
    kept = Alignment.from_rows(["A-DEF", "A-DEF", "AC-E-", "----F", "----F"]).filter_gaps()
    assert kept.numbering.columns.tolist() == [0, 2, 3, 4]
    assert kept.rows() == ["A-DEF", "A-DEF", "A--E-"]
    assert describe(Alignment.from_rows(kept.rows())) == describe(kept) | {"length": 5}
    with pytest.raises(PottsbenchError, match="every row"):
        Alignment.from_rows(["A----"]).filter_gaps()
