import numpy as np
import pytest
import reference
from reference import fit_p_value, index_of, random_model

from pottsbench.core import PottsModel, set_threads
from pottsbench.engine import sampler as sampler_module
from pottsbench.engine import streams
from pottsbench.engine.sampler import SiteChoice


def keys(count, seed=1):
    return streams.stream_keys(seed, "test", count)


@pytest.mark.parametrize(
    ("length", "states", "density"), [(6, 2, 1), (4, 3, 0.6), (3, 5, 1), (2, 20, 1), (2, 21, 1), (2, 32, 1), (1, 4, 1)]
)
@pytest.mark.parametrize("order", ["sweep", "random"])
def test_chains_reach_the_enumerated_distribution(length, states, density, order):
    model, rows = random_model(length, states, density=density, strength=0.5), np.zeros((60_000, length), np.uint8)
    if order == "sweep":
        model.sampler.sweep(rows, 30, keys(len(rows)))
    else:
        model.sampler.advance(rows, np.full(len(rows), 50 * length), keys(len(rows)))
    assert fit_p_value(index_of(rows, states), reference.probabilities(model)) > 1e-3
    slightly_wrong = PottsModel(model.alphabet, 0.9 * model.fields, model.pairs, 0.9 * model.couplings)
    assert fit_p_value(index_of(rows, states), reference.probabilities(slightly_wrong)) < 1e-3


def test_updates_follow_the_plain_algorithm_draw_for_draw():
    model = random_model(12, 20, density=0.5)
    rows, counts = np.zeros((300, 12), np.uint8), np.arange(300) % 23
    expected, expected_changes = rows.copy(), 0
    for row, count, key in zip(expected, counts, keys(300), strict=True):
        for draw in streams.mix(key + np.arange(count, dtype=np.uint64) * streams.STRIDE).tolist():
            site, variants = (draw >> 24) * 12 >> 40, np.tile(row, (20, 1))
            variants[:, site] = range(20)
            cumulative = np.cumsum(np.exp(reference.log_weights(model, variants)))
            letter = np.searchsorted(cumulative, (draw % 2**24 + 1) / 2**24 * cumulative[-1])
            expected_changes += letter != row[site]
            row[site] = letter
    assert model.sampler.advance(rows, counts, keys(300)) == expected_changes
    assert np.array_equal(rows, expected)


@pytest.mark.parametrize("states", [2, 5, 12, 20, 21, 32])
def test_sweeps_follow_the_plain_algorithm_in_wide_and_narrow_batches(states):
    """Of 70 rows, 64 fill a batch and 6 are left over. 30 sites are more than one tile of neighbours."""
    set_threads(1)
    model, rows = random_model(30, states, strength=0.3), np.zeros((70, 30), np.uint8)
    expected = rows.copy()
    for site in range(30):
        variants = np.repeat(expected, states, axis=0)
        variants[:, site] = np.tile(range(states), 70)
        cumulative = np.exp(reference.log_weights(model, variants)).reshape(70, states).cumsum(axis=1)
        thresholds = (streams.mix(streams.skip(keys(70), site)) % 2**24 + 1) / 2**24
        expected[:, site] = (cumulative < thresholds[:, None] * cumulative[:, -1:]).sum(axis=1)
    assert model.sampler.sweep(rows, 1, keys(70)) == np.count_nonzero(expected)
    assert np.array_equal(rows, expected)


def test_site_rates_set_how_often_each_site_is_updated():
    model, rates = random_model(4, 3), np.array([0.1, 3, 0, 1])
    rows = np.zeros((100_000, 4), np.uint8)
    model.sampler.advance(rows, np.full(len(rows), 2), keys(len(rows)), SiteChoice.with_rates(rates))
    two_updates = np.linalg.matrix_power(reference.update_matrix(model, rates), 2)[0]
    assert fit_p_value(index_of(rows, 3), two_updates) > 1e-3


def test_extreme_parameters_neither_overflow_nor_pick_padding():
    model = PottsModel(reference.Alphabet("ABC"), [[-1e4, -1e4 + 1, -2e4], [5e3, 0, 5e3]])
    rows = np.zeros((20_000, 2), np.uint8)
    model.sampler.sweep(rows, 1, keys(len(rows)))
    assert fit_p_value(index_of(rows, 3), reference.probabilities(model)) > 1e-3


def test_a_row_does_not_depend_on_threads_batch_or_slicing(monkeypatch):
    sampler = random_model(20, 20, strength=0.2).sampler

    def run(count):
        rows = np.zeros((count, 20), np.uint8)
        sampler.sweep(rows, 5, keys(count))
        sampler.advance(rows, np.arange(count) % 97, keys(count, seed=2))
        return rows

    set_threads(1)
    expected = run(3001)
    set_threads(3)
    assert np.array_equal(run(3001), expected)
    monkeypatch.setattr(sampler_module, "_LONGEST_PIECE", 10_000)
    assert np.array_equal(run(50), expected[:50])


@pytest.mark.parametrize("rows", [np.full((2, 3), 3, np.uint8), np.zeros((2, 4), np.uint8), np.zeros((2, 3), int)])
def test_rows_that_would_read_out_of_bounds_are_refused(rows):
    with pytest.raises(ValueError, match="sequences must"):
        random_model(3, 3).sampler.sweep(rows, 1, keys(2))
