import numba
import numpy as np
import pytest
from scipy import stats

from pottsbench.engine import streams
from pottsbench.engine.draws import poisson_counts
from pottsbench.engine.vector import LANES, exp, load, store


def test_mix_gives_the_published_splitmix64_sequence():
    states = np.uint64(1234567) + np.arange(1, 4, dtype=np.uint64) * streams.STRIDE
    assert streams.mix(states).tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


def test_purposes_and_seeds_give_unrelated_uniform_streams():
    draws = [streams.uniforms(seed, purpose, 50_000) for seed, purpose in ((1, "a"), (1, "b"), (2, "a"))]
    assert np.abs(np.corrcoef(draws) - np.eye(3)).max() < 0.02
    assert stats.kstest(draws[0], "uniform").pvalue > 1e-3


@pytest.mark.parametrize("mean", [0, 1e-9, 0.1, 3, 80.9, 82, 1e3, 1e5, 1e8])
def test_poisson_counts_are_scipys_quantiles(mean):
    uniforms = streams.uniforms(1, "poisson", 500)
    assert np.array_equal(poisson_counts(np.full(500, float(mean)), uniforms), stats.poisson.ppf(uniforms, mean))


def test_exp_keeps_its_stated_accuracy():
    @numba.njit
    def apply(values):
        for start in range(0, len(values), 8):
            store(values, start, exp(load(values, start, LANES)))

    x = np.linspace(-60, 0, 80_000, dtype=np.float32)
    result = x.copy()
    apply(result)
    assert (np.abs(result / np.exp(x.astype(float)) - 1) < 3e-7 + 1e-7 * np.abs(x)).all()
