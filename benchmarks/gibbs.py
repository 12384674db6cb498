"""Gibbs updates per second on 1atzA's dense and masked models, beside CCMgen and adabmDCA."""

import re

import numpy as np

from pottsbench.core import PottsModel, set_threads, write_model
from pottsbench.engine.streams import stream_keys
from pottsbench.infer import fit
from pottsbench.synth import binary_tree, evolve, fitted_truth, star_tree

from .harness import DRIVERS, Setting, peer, row, run, seconds


def rates(model: PottsModel) -> dict[str, float]:
    """On trees, the whole of `evolve` counts: 8,192 leaves, at about two updates a site on each branch."""
    chains, keys = np.zeros((8192, model.length), np.uint8), stream_keys(1, "benchmark", 8192)
    found = {"chains": 10 * chains.size / seconds(lambda: model.sampler.sweep(chains, 10, keys), 5)}
    for name, tree, rate in (("star", star_tree(8192), 1.4), ("binary", binary_tree(8192), 18)):
        updates = evolve(model, tree, rate=rate, seed=1).record["updates"]
        found[name] = updates / seconds(lambda tree=tree, rate=rate: evolve(model, tree, rate=rate, seed=1), 5)
    return found


def main(setting: Setting) -> None:
    family = setting.family("1atzA")
    models = {
        "dense": fit(family, "plm").model,
        "masked": fitted_truth(family, setting.structure("1atzA"), seed=1).potts,
    }
    ccmgen, adabmdcas = peer("CCMGEN_PYTHON"), [peer("ADABMDCA_PYTHON"), peer("ADABMDCA1_PYTHON")]
    row("model", "work", "M updates/s", "2 threads / 1", "ratio to peers (their M updates/s)")
    for name, model in models.items():
        peers: dict[str, dict[str, float]] = {"chains": {}, "star": {}, "binary": {}}
        for suffix in ("npz", "braw"):
            write_model(model, f"model.{suffix}")
        if ccmgen:
            output = run(*ccmgen, DRIVERS / "ccmgen_gibbs.py", "model.braw").output
            for own, rate in zip(peers.values(), re.findall(r"^rate (.*)", output, re.MULTILINE), strict=True):
                own["CCMgen"] = float(rate)
        for python in filter(None, adabmdcas):
            version, rate = run(*python, DRIVERS / "adabmdca_gibbs.py", "model.npz", "cpu", 2048, 4).output.split()[-2:]
            peers["chains"][f"adabmDCA {version}"] = float(rate)
        set_threads(1)
        one = rates(model)
        set_threads(2)
        for work, two in rates(model).items():
            ratios = [f"{one[work] / rate:.1f}× {peer} ({rate / 1e6:.3g})" for peer, rate in peers[work].items()]
            row(name, work, one[work] / 1e6, two / one[work], ", ".join(ratios))
