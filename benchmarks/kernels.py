"""How near each kernel is to one core's limits, which two plain loops measure."""

import numba
import numpy as np

from pottsbench.core import set_threads
from pottsbench.core.statistics import pair_counts
from pottsbench.engine.jit import HAS_AVX512, aligned_zeros
from pottsbench.engine.pseudolikelihood import FieldPrior, Parameters, Pseudolikelihood
from pottsbench.engine.streams import stream_keys
from pottsbench.engine.vector import filled, load, total
from pottsbench.infer import fit

from .harness import Setting, row, seconds

_LANES = 16 if HAS_AVX512 else 8
_WIDE = (0,) * (8 * _LANES)


@numba.njit
def add_up(values: np.ndarray, passes: int) -> float:
    sums = filled(0.0, _WIDE)
    for _ in range(passes):
        for start in range(0, len(values), len(_WIDE)):
            sums = sums + load(values, start, _WIDE)
    return total(sums)


def floats_added(size: int, passes: int) -> float:
    values = aligned_zeros(size)
    values[:] = 1
    return size * passes / seconds(lambda: add_up(values, passes), 9)


def main(setting: Setting) -> None:
    set_threads(1)
    family = setting.family("1hfcA")
    model, (count, length), states = fit(family, "plm").model, family.codes.shape, 20
    chains, keys = np.zeros((16384, length), np.uint8), stream_keys(1, "benchmark", 16384)
    terms = chains.size * (length - 1) * states
    ones = sum(count - np.bincount(column).max() for column in family.by_column)
    likelihood = Pseudolikelihood(family.codes, family.weights, model.pairs, FieldPrior(*[model.fields * 0] * 3, 1.0))
    point, gradient = (
        Parameters(*(each.copy() for each in (model.fields, model.couplings, model.couplings))) for _ in range(2)
    )
    cache, memory = floats_added(4096, 10**5), floats_added(2**28, 1)
    limits = {"vector": cache, "scalar": cache / _LANES, "byte": 4 * cache}
    row("G floats added/s: from the L1 cache", cache / 1e9, "from memory", memory / 1e9)
    row("kernel", "G operations/s", "limit", "share")
    for name, kind, operations, call in (
        ("Gibbs sweeps", "vector", terms, lambda: model.sampler.sweep(chains, 1, keys)),
        ("Gibbs on trees", "vector", terms, lambda: model.sampler.advance(chains, np.full(len(keys), length), keys)),
        ("plm's gradient", "vector", 2 * ones * length * states, lambda: likelihood(point, gradient)),
        ("energies", "scalar", len(chains) * len(model.pairs), lambda: model.energies(chains)),
        ("pair counts", "scalar", count * len(model.pairs), lambda: pair_counts(family, model.pairs)),
        (
            "weights",
            "byte",
            len(large := setting.family("1pkoA")) ** 2 / 2 * large.length,
            lambda: large.weights_at(0.8),
        ),
    ):
        rate = operations / seconds(call)
        row(name, rate / 1e9, kind, f"{rate / limits[kind]:.0%}")
    set_threads(None)
