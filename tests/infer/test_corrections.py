import numpy as np
import pytest
from reference import random_model
from scipy import stats

from pottsbench.core import PottsbenchError, read_prediction
from pottsbench.infer import predict_contacts
from pottsbench.synth import sample

ALIGNMENT = sample(random_model(12, 4, density=0.2), 100, seed=1).alignment
PAIRS = np.triu_indices(12, 1)


def test_entropy_removes_exactly_an_entropy_background():
    counts = [np.bincount(column, ALIGNMENT.weights) for column in ALIGNMENT.codes.T]
    roots = np.sqrt([stats.entropy(own) for own in counts])
    assert np.allclose(predict_contacts(ALIGNMENT, lambda _: 3 * np.outer(roots, roots), "entropy").scores, 0)


def test_apc_follows_its_formula():
    raw = np.random.default_rng(1).random((12, 12))
    raw += raw.T
    means = np.array([np.delete(row, i).mean() for i, row in enumerate(raw)])
    expected = raw - np.outer(means, means) / raw[PAIRS].mean()
    assert np.allclose(predict_contacts(ALIGNMENT, lambda _: raw, "apc").scores[PAIRS], expected[PAIRS])


@pytest.mark.parametrize(("correction", "name"), [("apc", "apc"), ("entropy", "ec")])
def test_corrections_agree_with_ccmpredpy(shared, family, correction, name):
    raw, theirs = (read_prediction(shared / f"reference/1atzA.pll.{each}.mat").scores for each in ("raw", name))
    ours, pairs = predict_contacts(family, lambda _: raw, correction).scores, np.triu_indices(75, 1)
    assert np.corrcoef(ours[pairs], theirs[pairs])[0, 1] > 0.99


@pytest.mark.parametrize(
    ("scores", "message"), [(np.ones((3, 3)), "shape"), (np.full((12, 12), np.nan), "NaN"), (np.tri(12), "symmetric")]
)
def test_a_method_that_breaks_the_contract_is_named(scores, message):
    def mine(alignment):
        return scores

    with pytest.raises(PottsbenchError, match=f"mine.*{message}"):
        predict_contacts(ALIGNMENT, mine)


def test_asc_removes_an_additive_background():
    offsets = np.linspace(0, 1, 200)
    wide = sample(random_model(200, 2, density=0), 5, seed=1).alignment
    left = predict_contacts(wide, lambda _: np.add.outer(offsets, offsets), "asc").scores
    assert np.abs(left).max() < 0.01


def test_lrs_recovers_planted_pairs():
    wide, rng = sample(random_model(40, 4, density=0), 20, seed=1).alignment, np.random.default_rng(1)
    factors, planted = rng.random((40, 2)), np.eye(40, k=9) + np.eye(40, k=-9)
    assert np.allclose(
        predict_contacts(wide, lambda _: factors @ factors.T + planted, "lrs").scores, planted, atol=1e-3
    )


def test_variance_follows_its_formula():
    model = random_model(12, 4).zero_sum()
    shares = (
        np.array([np.bincount(column, ALIGNMENT.weights, 4) for column in ALIGNMENT.codes.T]) / ALIGNMENT.weights.sum()
    )
    noise = np.einsum("pa,pb->pab", *(shares * (1 - shares))[model.pairs.T])
    scale = np.linalg.lstsq(noise.reshape(-1, 1), model.couplings.ravel() ** 2)[0]
    expected = (model.couplings**2 - scale * noise).sum(axis=(1, 2))
    assert np.allclose(predict_contacts(ALIGNMENT, lambda _: model, "variance").scores[PAIRS], expected, atol=1e-4)


@pytest.mark.parametrize("null", ["twin", "shuffle"])
def test_phylo_removes_what_the_method_finds_in_any_alignment(null):
    """A method with a bias for one pair keeps it under APC, and loses it to the null."""

    def biased(alignment):
        scores = np.ones((12, 12))
        scores[2, 9] = scores[9, 2] = 5
        return scores

    assert predict_contacts(ALIGNMENT, biased, "apc").scores[2, 9] > 3
    assert np.allclose(predict_contacts(ALIGNMENT, biased, "phylo", share=1.0, null=null, seed=1).scores, 0)
