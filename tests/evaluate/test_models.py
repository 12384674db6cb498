import itertools
from dataclasses import replace

import numpy as np
import pytest
import reference
from scipy import stats

from pottsbench.core import Alignment, PottsModel, statistics
from pottsbench.evaluate import check_model, correlations, design
from pottsbench.evaluate.model_report import finding
from pottsbench.infer import fit
from pottsbench.synth import lattice_truth, sample, shuffled, typical_rows

MODEL = reference.random_model(10, 4, strength=0.45)


@pytest.fixture(scope="module")
def rows():
    return replace(sample(MODEL, 6000, seed=5).alignment, given_weights=np.ones(6000))


def test_triple_correlations_are_third_central_moments():
    rng = np.random.default_rng(1)
    codes, weights = rng.integers(4, size=(300, 4)), rng.random(300)
    found = statistics.triple_correlations(
        Alignment(codes, reference.random_model(2, 3).alphabet), np.array([[0, 2, 3]]), weights
    )
    whole = (codes[:, [0, 2, 3]] < 3).all(axis=1)
    ones, shares = np.eye(3)[codes[whole][:, [0, 2, 3]].T], weights[whole] / weights[whole].sum()
    assert found[0] == pytest.approx(np.einsum("n,na,nb,nc->abc", shares, *(ones - (shares @ ones)[:, None])), abs=1e-7)


def test_the_true_model_reaches_the_ceiling_and_independent_sites_do_not(rows):
    true, flat = check_model(MODEL, rows, seed=1), check_model(fit(rows, "ind").model, rows, seed=1)
    assert true.mixed
    for name in ("pair_correlations", "triple_correlations"):
        assert true.comparison[name]["correlation"] > true.ceiling[name]["correlation"] > 0.5
        # The alignment's own noise dilutes the slope to r².
        assert true.comparison[name]["slope"] == pytest.approx(true.comparison[name]["correlation"] ** 2, abs=0.1)
        assert abs(flat.comparison[name]["slope"]) < 0.05
    assert flat.comparison["site_frequencies"]["correlation"] > 0.99
    for name in ("consensus_distance", "row_distance", "component_1"):
        assert true.comparison[name]["distance"] < min(0.03, flat.comparison[name]["distance"])


def test_components_and_distances_match_numpy_and_scipy(rows):
    fidelity = check_model(MODEL, rows, samples=500, seed=1)
    ones = np.eye(4)[rows.codes].reshape(len(rows), -1)
    for name, axis in zip(
        ("component_1", "component_2"), np.linalg.svd(ones - ones.mean(axis=0), False)[2], strict=False
    ):
        assert abs(np.corrcoef(fidelity.of_data.distributions[name][0], ones @ axis)[0, 1]) > 0.9999
    energies = (-reference.log_weights(MODEL, own.codes) for own in (rows, fidelity.samples))
    assert fidelity.comparison["energy"]["distance"] == pytest.approx(stats.ks_2samp(*energies).statistic, abs=1e-3)


def test_gaps_are_copied_by_weight(rows):
    codes = rows.codes.copy()
    codes[:3000, :2] = 4
    gapped = replace(rows, codes=codes, given_weights=np.repeat([3.0, 1.0], 3000))
    gaps = check_model(MODEL, gapped, seed=1).samples.gaps
    assert gaps.mean(axis=0) == pytest.approx([0.75] * 2 + [0] * 8, abs=0.01)


def test_chains_that_do_not_mix_are_said_so(rows):
    pairs = list(itertools.combinations(range(10), 2))
    magnet = PottsModel(MODEL.alphabet, np.zeros((10, 4)), pairs, [3 * np.eye(4)] * len(pairs))
    assert finding(check_model(magnet, rows, samples=500, seed=1)).startswith("The chains did not mix")


def test_correlations_match_scipy_with_ties_and_missing_values():
    x, y = np.random.default_rng(1).integers(5, size=(2, 200)).cumsum(axis=0).astype(float)
    found = correlations([*x, np.nan, 1], np.append(y, [1, np.nan]))
    assert (found["n"], found["spearman"], found["pearson"]) == pytest.approx(
        (200, stats.spearmanr(x, y)[0], stats.pearsonr(x, y)[0])
    )


def test_shuffles_keep_what_they_should(rows):
    counts = statistics.site_counts(rows)
    by_column, whole = (shuffled(rows, by, seed=1) for by in ("column", "whole"))
    assert np.array_equal(statistics.site_counts(by_column), counts)
    assert np.abs(np.corrcoef(by_column.codes.T) - np.eye(10)).max() < 0.05
    assert np.array_equal(statistics.site_counts(whole).sum(axis=0), counts.sum(axis=0))
    assert statistics.site_frequencies(whole).std(axis=0).max() < 0.02


def test_a_coupled_model_designs_better_than_independent_sites():
    truth = lattice_truth(competitors=1000, seed=1)
    family = typical_rows(truth, 4000, seed=1)
    coupled, flat = (
        design(fit(family, method).model, truth, count=400, sweeps=32, seed=2) for method in ("plm", "ind")
    )
    assert coupled.folding_share("natural") == 1
    assert coupled.folding_share() > flat.folding_share() + 0.15 > coupled.folding_share("shuffled_whole") + 0.15
    folds, energies = coupled.p_nat["shuffled_columns"] > 0.5, coupled.energies["shuffled_columns"]
    assert coupled.separation("shuffled_columns") == pytest.approx((energies[folds, None] < energies[~folds]).mean())
    assert coupled.to_json()["auc"] > flat.to_json()["auc"] + 0.1
