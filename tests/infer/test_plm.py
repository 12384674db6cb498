import numpy as np
import pytest
from reference import random_model
from scipy import special

from pottsbench.core import RNA, Alignment, PottsbenchError, read_prediction, set_threads
from pottsbench.core.statistics import all_pairs
from pottsbench.engine.pseudolikelihood import FieldPrior, Parameters, Pseudolikelihood
from pottsbench.evaluate import recovery
from pottsbench.infer import fit
from pottsbench.synth import sample


@pytest.mark.parametrize(("rows", "length", "states"), [(1100, 5, 2), (40, 60, 20), (30, 7, 21), (30, 5, 32)])
def test_value_and_gradient_match_plain_numpy(rows, length, states):
    rng, model = np.random.default_rng(1), random_model(length, states, strength=0.2, density=0.7)
    codes, weights = rng.integers(states + 1, size=(rows, length), dtype=np.uint8), rng.random(rows)
    codes[: rows // 2, 0] = states
    (i, j), one_hot = model.pairs.T, np.eye(states + 1)[codes][..., :states]
    dense = np.zeros((length, length, states, states))
    dense[i, j], dense[j, i] = model.couplings, model.couplings.transpose(0, 2, 1)
    prior = FieldPrior(*rng.random((3, length, states), np.float32), 0.7)
    response = prior.offsets[:, :, None] * (np.eye(states) - (prior.offsets.T / prior.offsets.sum(axis=1)).T[:, None])
    fields = model.fields - np.einsum("ica,ijab,jb->ic", response, dense, prior.shares)
    log_p = special.log_softmax(fields + np.einsum("ijab,njb->nia", dense, one_hot, optimize=True), axis=2)
    residuals = weights[:, None, None] * (np.exp(log_p) * one_hot.sum(axis=2, keepdims=True) - one_hot)
    expected = np.einsum("nia,njb->ijab", residuals, one_hot, optimize=True)
    by_field = residuals.sum(axis=0) + 1.4 * (fields - prior.centre)
    expected -= np.einsum("ic,ica,jb->ijab", by_field, response, prior.shares)

    parameters = Parameters(model.fields.copy(), model.couplings.copy(), model.couplings.copy())
    gradient = Parameters(*map(np.zeros_like, parameters))
    value = Pseudolikelihood(codes, weights, model.pairs, prior)(parameters, gradient)
    assert value == pytest.approx(
        -np.einsum("n,nia,nia->", weights, one_hot, log_p) + 0.7 * np.square(fields - prior.centre).sum(), rel=1e-5
    )
    assert np.allclose(gradient.fields, by_field, atol=1e-3)
    assert np.allclose(gradient.first, expected[i, j], atol=1e-3)
    assert np.allclose(gradient.second, expected[j, i].transpose(0, 2, 1), atol=1e-3)


def test_the_model_is_the_one_whose_objective_is_reported():
    alignment = sample(random_model(9, 5), 500, seed=1).alignment
    fitted, ones = fit(alignment, "plm", centred_fields=False, coupling_penalty=2.0), np.eye(5)[alignment.codes]
    model, dense = fitted.model, np.zeros((9, 9, 5, 5))
    dense[tuple(model.pairs.T)] = model.couplings
    logits = model.fields + np.einsum("ijab,njb->nia", dense + dense.transpose(1, 0, 3, 2), ones)
    misfit = -np.einsum("n,nia,nia->", alignment.weights, ones, special.log_softmax(logits, axis=2))
    penalties = 10 * np.square(model.fields).sum() + 2 * np.square(model.couplings).sum()
    assert fitted.details["objective"] == pytest.approx(misfit + penalties, rel=1e-5)


def test_the_error_in_the_couplings_falls_as_rows_are_added():
    model = random_model(24, 4, strength=0.3, density=0.2)
    errors = [
        recovery(fit(sample(model, rows, seed=1).alignment, "plm").model, model)["all_pairs"]["error"]
        for rows in (1000, 16_000)
    ]
    assert errors[1] < errors[0] / 2.5


def test_it_reaches_ccmpredpys_optimum_and_scores(family, shared):
    default, tight = fit(family, "plm"), fit(family, "plm", tolerance=1e-7)
    assert default.details["objective"] <= 85956
    assert 85929.2 < tight.details["objective"] <= 85930
    pairs = tuple(all_pairs(75).T)
    for correction, name in {"none": "raw", "apc": "apc", "entropy": "ec"}.items():
        theirs = read_prediction(shared / f"reference/1atzA.pll.{name}.mat").scores
        assert np.corrcoef(default.predict(correction).scores[pairs], theirs[pairs])[0, 1] >= 0.99


def test_threads_do_not_change_the_scores():
    alignment = sample(random_model(60, 20, strength=0.1), 200, seed=1).alignment
    results = []
    for threads in (1, 3):
        set_threads(threads)
        results.append(fit(alignment, "plm").inference.scores)
    assert np.array_equal(*results)


def test_an_early_stop_is_reported(caplog):
    details = fit(sample(random_model(8, 4), 200, seed=1).alignment, "plm", max_iterations=2).details
    assert details["converged"] is False
    assert "did not converge" in caplog.text


@pytest.mark.parametrize("method", ["plm", "pcd"])
@pytest.mark.parametrize("rows", [["ACGU"], ["AAAA"] * 5, ["A-G-", "-CG-"]])
def test_degenerate_alignments_give_finite_scores(method, rows):
    scores = fit(Alignment.from_rows(rows, alphabet=RNA), method, seed=1).predict("entropy").scores
    assert np.isfinite(scores[:3, :3]).all()


@pytest.mark.parametrize("parameters", [{"tolerance": "soon"}, {"speed": 1}, {"coupling_penalty": -1.0}])
def test_bad_parameters_are_named(parameters):
    with pytest.raises(PottsbenchError, match=next(iter(parameters))):
        fit(Alignment.from_rows(["ACGU"]), "plm", **parameters)
