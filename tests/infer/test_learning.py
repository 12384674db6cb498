import functools
from dataclasses import replace

import numpy as np
import pytest
import reference
from scipy import optimize, special

from pottsbench.core import PottsModel, anneal
from pottsbench.core.statistics import connected_correlations, pair_counts, site_frequencies
from pottsbench.infer import fit, fit_marginals
from pottsbench.synth import fitted_truth, sample


def exact_fit(alignment, pairs, penalty):
    """The penalised likelihood's maximum, by enumeration, with one pseudocount."""
    length, states = alignment.length, len(alignment.alphabet)

    def features(rows):
        sites = np.eye(states)[rows]
        joint = sites[:, pairs[:, 0], :, None] * sites[:, pairs[:, 1], None, :]
        return np.hstack([sites.reshape(len(rows), -1), joint.reshape(len(rows), -1)])

    everything = features(reference.all_sequences(length, states))
    total = alignment.weights.sum() + 1
    # The pseudocount redraws each site on its own with probability 1 / total.
    redraw = functools.reduce(np.kron, [(1 - 1 / total) * np.eye(states) + 1 / total / states] * length)
    observed = np.bincount(reference.index_of(alignment.codes, states), alignment.weights, states**length)
    counts = observed * total / (total - 1) @ redraw @ everything
    penalties = penalty * (np.arange(len(counts)) >= length * states)

    def objective(x):
        logits = everything @ x
        value = total * special.logsumexp(logits) - counts @ x + penalties @ x**2
        return value, total * special.softmax(logits) @ everything - counts + 2 * penalties * x

    x = optimize.minimize(objective, np.zeros(len(counts)), jac=True, method="L-BFGS-B", tol=1e-12).x
    fields, couplings = np.split(x, [length * states])
    return PottsModel(
        alignment.alphabet, fields.reshape(length, -1), pairs, couplings.reshape(-1, states, states)
    ).zero_sum()


@pytest.mark.parametrize("density", [1, 0.5])
@pytest.mark.parametrize("method", ["pcd", "bm", "mi3"])
def test_chains_find_the_exact_penalised_maximum(method, density):
    model = reference.random_model(4, 4, density=density, seed=3)
    alignment = sample(model, 3000, seed=1).alignment
    fitted = fit(alignment, method, mask=model.coupled(), seed=1, tolerance=0.005, coupling_penalty=1.0)
    exact, other = (exact_fit(alignment, model.pairs, penalty) for penalty in (1, 2))
    assert fitted.details["converged"]
    assert np.array_equal(fitted.model.pairs, model.pairs)
    assert np.abs(fitted.model.couplings - exact.couplings).max() < 0.02
    assert np.abs(fitted.model.fields - exact.fields).max() < 0.03
    assert np.abs(fitted.model.couplings - other.couplings).max() > 0.05


def test_an_expansion_cut_short_is_refined():
    alignment = sample(reference.random_model(8, 4, strength=0.6), 3000, seed=1).alignment
    alignment = replace(alignment, given_weights=np.ones(3000))
    cut, refined = (fit(alignment, "ace", max_work=1, refine=refine, seed=1) for refine in (False, True))
    assert refined.details["converged"]
    assert refined.details["expansion"]["reason"] == cut.details["reason"]
    misfits = [
        own.model.energies(alignment.codes).mean() + anneal(own.model, seed=1).log_z.value for own in (refined, cut)
    ]
    assert misfits[0] < misfits[1] - 0.05


def test_ace_with_every_cluster_is_exact():
    model = reference.random_model(4, 3, seed=3)
    alignment = sample(model, 3000, seed=1).alignment
    alignment = replace(alignment, given_weights=np.full(3000, 30.0))
    fitted = fit(alignment, "ace", zero_sum_penalty=True, least_frequency=0.0, tolerance=0.0, refine=False, seed=1)
    assert fitted.details["largest_cluster"] == 4
    assert np.abs(fitted.model.couplings - exact_fit(alignment, model.pairs, 1).couplings).max() < 2e-3


def test_marginals_give_back_their_model():
    model = reference.random_model(4, 3, strength=0.4).zero_sum()
    joint = reference.probabilities(model).reshape(3, 3, 3, 3)
    marginals = np.array([joint.sum(axis=tuple({0, 1, 2, 3} - set(pair))).ravel() for pair in model.pairs.tolist()])
    assert np.abs(fit_marginals(marginals, "ABC", seed=1).model.couplings - model.couplings).max() < 0.02


def test_too_few_steps_are_reported():
    details = fit(sample(reference.random_model(5, 4), 500, seed=1).alignment, "pcd", seed=1, max_steps=5).details
    assert details["converged"] is False
    assert "after 5 steps" in details["reason"]


def test_fresh_samples_of_the_masked_fit_match_1atzA(family, structure):
    truth = fitted_truth(family, structure, seed=1)
    fresh, pairs = sample(truth, 30_000, seed=2).alignment, truth.model.pairs
    assert truth.origin["fit"]["converged"]
    assert np.array_equal(truth.model.coupled(), truth.contacts.within(12))
    sites = site_frequencies(family, family.weights), site_frequencies(fresh)
    correlations = map(connected_correlations, (pair_counts(family, pairs, family.weights), pair_counts(fresh, pairs)))
    assert np.corrcoef(*map(np.ravel, sites))[0, 1] >= 0.99
    assert np.corrcoef(*map(np.ravel, correlations))[0, 1] >= 0.9
