import numpy as np
import pytest
import reference
from reference import random_model

from pottsbench.core import Alphabet, PottsbenchError, PottsModel
from pottsbench.core.equilibrium import Equilibrium
from pottsbench.synth import evolve, sample, star_tree


def test_energies_are_minus_the_log_weights():
    model, rows = random_model(4, 3), reference.all_sequences(4, 3)
    assert np.allclose(model.energies(rows), -reference.log_weights(model, rows))


def test_gauges_keep_the_distribution():
    model = random_model(4, 3, density=0.7)
    zero_sum, lattice_gas = model.zero_sum(), model.lattice_gas(1)
    for gauged in (zero_sum, lattice_gas):
        assert np.allclose(reference.probabilities(gauged), reference.probabilities(model), rtol=1e-4)
    for zeros in (zero_sum.couplings.sum(1), zero_sum.couplings.sum(2), zero_sum.fields.sum(1)):
        assert np.allclose(zeros, 0, atol=1e-5)
    for zeros in (lattice_gas.couplings[:, 1], lattice_gas.couplings[:, :, 1], lattice_gas.fields[:, 1]):
        assert np.allclose(zeros, 0, atol=1e-5)
    assert np.allclose(lattice_gas.coupling_norms(), model.coupling_norms(), atol=1e-5)


@pytest.mark.parametrize(
    ("pairs", "value"), [([(1, 0)], 0), ([(0, 2)], 0), ([(0, 1), (0, 1)], 0), ([(0, 1)], np.nan), ([(0, 1)], np.inf)]
)
def test_malformed_models_are_refused(pairs, value):
    with pytest.raises(PottsbenchError):
        PottsModel(Alphabet("AB"), np.zeros((2, 2)), pairs, np.full((len(pairs), 2, 2), value))


def sticky_pair(strength, length=2):
    fields = np.zeros((length, 2))
    fields[:2, 0] = 0.5
    return PottsModel(Alphabet("AB"), fields, [(0, 1)], [strength * np.eye(2)])


def test_the_burn_in_grows_until_a_slow_model_is_at_equilibrium():
    model = sticky_pair(4.5)
    expected = reference.probabilities(model)
    for sweeps, is_enough in ((None, True), (16, False)):
        rows = Equilibrium.of(model, sweeps).draw(20_000, 1, "test")
        assert (reference.fit_p_value(reference.index_of(rows, 2), expected) > 1e-3) == is_enough


def test_one_stuck_pair_among_many_free_sites_is_noticed():
    model = sticky_pair(30, length=150)
    with pytest.raises(PottsbenchError, match="--sweeps"):
        sample(model, 5)
    assert evolve(model, star_tree(5)).record["mixed"] is False
