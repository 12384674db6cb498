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
