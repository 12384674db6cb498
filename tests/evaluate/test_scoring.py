import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import random_model
from scipy import stats

from pottsbench.core import Alphabet, ContactMap, Numbering, PottsbenchError, Prediction, Truth, read_prediction
from pottsbench.evaluate import Accuracy, recovery, score, score_on_structure
from pottsbench.evaluate.noise import decompose


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, np.nan]), st.booleans()), min_size=1, max_size=6))
def test_ties_count_as_the_mean_over_all_their_orders(pairs):
    scores, is_true = map(np.array, zip(*pairs, strict=True))
    curves, averages = [], []
    for order in map(np.array, itertools.permutations(range(len(pairs)))):
        hits = is_true[order[np.argsort(-scores[order], kind="stable")]]
        curves.append(np.cumsum(hits) / np.arange(1, len(hits) + 1))
        averages.append(curves[-1][hits].mean() if hits.any() else 0)
    accuracy = Accuracy.of(scores.astype(float), is_true, len(pairs))
    assert np.allclose(accuracy.curve, np.mean(curves, axis=0))
    assert accuracy.average_precision == pytest.approx(np.mean(averages))


def test_only_resolved_pairs_far_enough_apart_in_the_original_count():
    model = replace(random_model(4, 2), numbering=Numbering(np.array([0, 1, 6, 9]), 10))
    positions = np.array([[0, 0, 0], [-2, 0, 0], [7, 0, 0], [np.nan] * 3])
    truth, scores = Truth(model, ContactMap.from_positions(positions), 5), np.ones((10, 10))
    scores[0, 6] = scores[6, 0] = 2
    result = score(Prediction(scores), truth)
    assert (result.contacts.scored_pairs, result.contacts.chance, result.contacts.curve[0]) == (2, 0.5, 1)
    assert result.coupled.chance == 1
    assert score(Prediction(scores), truth, contact_cutoff=10).contacts.chance == 1
    with pytest.raises(PottsbenchError, match="4 columns, but the truth has 10"):
        score(Prediction(np.ones((4, 4))), truth)


def test_recovery_ignores_the_gauge_and_the_order_of_letters():
    true = random_model(6, 4, density=0.5)
    halved = replace(true, couplings=true.couplings / 2).lattice_gas().with_alphabet(Alphabet("DBAC"))
    figures = recovery(halved, true)["coupled_pairs"]
    assert figures == pytest.approx(
        {"correlation": 1, "slope": 0.5, "error": true.zero_sum().couplings.std() / 2}, rel=1e-4
    )


def test_ccmpredpys_scores_have_their_known_precision(shared, structure):
    result = score_on_structure(read_prediction(shared / "reference/1atzA.pll.apc.mat"), structure)
    assert result.contacts.precision["L/5"] == pytest.approx(0.87, abs=0.005)
    assert 0.505 <= result.contacts.precision["L"] <= 0.535


def test_noise_intervals_are_paired():
    rng = np.random.default_rng(1)
    root_effect = rng.random((6, 1))
    names = itertools.product(("star", "binary", "twin", "independent", "independent_10x"), ("none", "entropy"))
    curves = {name: root_effect + 0.01 * rng.random((6, 3)) for name in names}
    noise, top = decompose(curves), {name: values[:, -1] for name, values in curves.items()}
    expected = stats.ttest_rel(top["star", "entropy"], top["binary", "entropy"]).confidence_interval()
    assert (noise["phylogenetic"]["low"], noise["phylogenetic"]["high"]) == pytest.approx(expected, abs=1e-6)
    gains = [top[tree, "entropy"] - top[tree, "none"] for tree in ("star", "binary")]
    assert noise["entropic"]["mean"] == pytest.approx(np.mean(gains), abs=1e-6)
