import numpy as np
import pytest
import reference
from scipy import special

from pottsbench.core import LatticeProtein, PottsbenchError, PottsModel, anneal, set_threads, thermodynamics
from pottsbench.core.folds import all_folds
from pottsbench.core.model import ABSENT_FIELD


def exact(model, truth):
    log_z = special.logsumexp(reference.log_weights(model, reference.all_sequences(*model.fields.shape)))
    p, true = reference.probabilities(model), reference.probabilities(truth)
    return {
        "log_z": log_z,
        "entropy": special.entr(p).sum(),
        "true_entropy": special.entr(true).sum(),
        "kl": special.rel_entr(true, p).sum(),
    }


def test_estimates_agree_with_enumeration_and_their_errors_are_honest():
    deviations = []
    for seed in range(30):
        model, truth = (reference.random_model(7, 4, 2 * seed + k, strength=0.6) for k in (0, 1))
        found = thermodynamics(model, truth, seed=seed)
        assert found["converged"]
        assert found["log_z"]["error"] < 0.1
        deviations.append(
            [(found[name]["value"] - value) / found[name]["error"] for name, value in exact(model, truth).items()]
        )
    assert np.abs(deviations).max() < 4
    assert np.sqrt(np.square(deviations).mean(axis=0)) == pytest.approx(1, abs=0.35)


def test_forbidden_letters_and_independent_sites():
    fields = np.random.default_rng(1).normal(size=(40, 5))
    fields[::2, 0] = ABSENT_FIELD
    run = anneal(PottsModel(reference.random_model(2, 5).alphabet, fields), seed=1)
    assert run.converged
    assert abs(run.log_z.value - special.logsumexp(fields, axis=1).sum()) < 4 * run.log_z.error < 0.1


def test_a_lattice_proteins_z_is_its_mean_p_nat():
    lattice = LatticeProtein(all_folds()[::5000], 3, beta=2)
    weights = lattice.p_nat(np.random.default_rng(1).integers(20, size=(200_000, 27), dtype=np.uint8)) ** 2
    found = anneal(lattice, chains=1024, seed=1).log_z
    assert abs(found.value - 27 * np.log(20) - np.log(weights.mean())) < 4 * found.error + 0.02 < 0.2


def test_a_glass_is_flagged():
    assert not anneal(reference.random_model(30, 10, strength=3), max_steps=128, seed=1).converged


def test_threads_do_not_matter_and_models_must_match():
    model, results = reference.random_model(12, 4), []
    for threads in (1, 2):
        set_threads(threads)
        results.append(thermodynamics(model, seed=1))
    assert results[0] == results[1]
    with pytest.raises(PottsbenchError, match="do not cover"):
        thermodynamics(model, reference.random_model(11, 4))
