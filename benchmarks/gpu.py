"""On the card in hand: exactness first, then the time of every kernel, beside adabmDCA."""

import itertools
from functools import partial

import numpy as np
from scipy import special, stats

from pottsbench.core import RNA, PottsbenchError, PottsModel, read_alignment, write_model
from pottsbench.core.devices import device_backend
from pottsbench.core.statistics import all_pairs, pair_counts
from pottsbench.engine.streams import stream_keys
from pottsbench.infer import fit
from pottsbench.synth import binary_tree, evolve, sample, star_tree

from .fits import correlations_of, race_adabmdca, timed_fit
from .harness import DRIVERS, Setting, peer, row, run, seconds

_ROWS = 2**18


def check_exactness(protein: PottsModel) -> None:
    rng = np.random.default_rng(1)
    tiny = PottsModel(RNA, rng.normal(0, 0.4, (3, 4)), all_pairs(3), rng.normal(0, 0.4, (3, 4, 4)))
    expected = _ROWS * special.softmax(-tiny.energies(np.array(list(itertools.product(range(4), repeat=3)))))
    for name, data in {
        "chains": sample(tiny, _ROWS, device="cuda", seed=1),
        "long branches": evolve(tiny, star_tree(_ROWS), rate=40, device="cuda", seed=1),
    }.items():
        p_value = stats.chisquare(np.bincount(data.alignment.codes @ [16, 4, 1], minlength=64), expected).pvalue
        row(name, "against enumeration, p", float(p_value))
        assert p_value > 1e-4
    cpu, gpu, again = (
        evolve(protein, binary_tree(4096), device=device, seed=1).alignment for device in ("cpu", "cuda", "cuda")
    )
    row("letters equal to the CPU's", float((cpu.codes == gpu.codes).mean()))
    assert np.array_equal(gpu.codes, again.codes)
    assert (cpu.codes == gpu.codes).mean() > 0.99
    assert np.allclose(protein.energies(cpu.codes, "cuda"), protein.energies(cpu.codes))
    assert np.array_equal(pair_counts(cpu, protein.pairs, device="cuda"), pair_counts(cpu, protein.pairs))


def main(setting: Setting) -> None:
    try:
        device_backend("cuda")
    except PottsbenchError as error:
        print(f"(left out: {error})")
        return
    models = {"dense": fit(setting.family("1atzA"), "plm").model, "masked": setting.truth("1atzA").potts}
    check_exactness(models["dense"])
    for name, model in models.items():
        sampler = model.sampler_on("cuda")
        keys = stream_keys(1, "benchmark", _ROWS)
        rows = sample(model, _ROWS, sweeps=2, device="cuda").alignment
        chains, counts = rows.codes.copy(), np.full(_ROWS, 10 * model.length)
        for work, amount, call in (
            ("sweeps, updates/s", 100 * chains.size, partial(sampler.sweep, chains, 100, keys)),
            ("random sites, updates/s", 10 * chains.size, partial(sampler.advance, chains, counts, keys)),
            ("pair counts, rows/s", _ROWS, partial(pair_counts, rows, model.pairs, device="cuda")),
            ("energies, rows/s", _ROWS, partial(model.energies, chains, "cuda")),
        ):
            row(name, work, amount / seconds(call))
    if python := peer("ADABMDCA_PYTHON"):
        write_model(models["dense"], "model.npz")
        row(
            "adabmDCA, dense, updates/s",
            run(*python, DRIVERS / "adabmdca_gibbs.py", "model.npz", "cuda", _ROWS, 10).output.split()[-1],
        )
    family = read_alignment(setting.data / "pf00014/PF00014_ace.fasta.gz").with_gaps_as("state")
    timed_fit(family, "bm", device="cuda", max_steps=1)  # compiles
    fitted, elapsed, _ = timed_fit(family, "bm", device="cuda")
    row("PF00014 bm, s", elapsed, "r and slope", *correlations_of(fitted.model, family, 300, "cuda"))
    race_adabmdca(family, "cuda", 10 * elapsed)
