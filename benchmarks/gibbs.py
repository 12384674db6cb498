"""Gibbs updates per second on one thread, on dense and masked models, beside CCMgen, adabmDCA and Mi3."""

import re
import sys
from functools import partial

import numpy as np

from pottsbench.core import PottsModel, write_model
from pottsbench.core.equilibrium import Equilibrium
from pottsbench.infer import fit

from .harness import DRIVERS, HASWELL, Setting, in_turn, peer, row, run

_FAMILIES = ("1atzA", "1hfcA", "1gzcA")
_WORK = ("chains", "star", "binary")


def rates(*command: object, **environment: str) -> list[float]:
    return list(map(float, re.findall(r"^rate (.*)", run(*command, **environment).output, re.MULTILINE)))


def mi3_rate(program: list[str], model: PottsModel) -> list[float]:
    """Metropolis proposals, less the time that it takes to start."""
    letters, proposals = model.alphabet.letters, 10**6
    start, whole = (
        min(run(*program, "mi3.bin", steps, 1, letters, model.likeliest_letters()).seconds for _ in range(3))
        for steps in (1, proposals)
    )
    return [proposals / (whole - start)]


def compare(name: str, model: PottsModel, is_dense: bool, on_trees: bool) -> None:
    if on_trees:
        Equilibrium.of(model)  # kept in the file, as a fitted truth's is
    write_model(model, "model.npz")
    own = partial(rates, sys.executable, DRIVERS / "own_gibbs.py", "model.npz")
    trees = ["trees"] * on_trees
    entrants = {
        "ours": partial(own, 1, *trees),
        "haswell": partial(own, 1, *trees, **HASWELL),
        "threads": partial(own, 2, *trees),
    }
    if on_trees and (python := peer("CCMGEN_PYTHON")):
        write_model(model, "model.braw")
        entrants["CCMgen"] = partial(rates, *python, DRIVERS / "ccmgen_gibbs.py", "model.braw")
    for label, variable in {"adabmDCA 1": "ADABMDCA1_PYTHON", "adabmDCA 2": "ADABMDCA_PYTHON"}.items():
        if is_dense and (python := peer(variable)):
            entrants[label] = partial(rates, *python, DRIVERS / "adabmdca_gibbs.py", "model.npz", "cpu", 1024, 1)
    if is_dense and (program := peer("MI3_SAMPLER")):
        write_model(model, "mi3.npy")
        np.load("mi3.npy").tofile("mi3.bin")
        entrants["Mi3"] = partial(mi3_rate, program, model)
    peers = {tool: np.median(found, axis=0) / 1e6 for tool, found in in_turn(entrants).items()}
    for k, (one, haswell, two) in enumerate(zip(*map(peers.pop, ("ours", "haswell", "threads")), strict=True)):
        beside = [
            f"{tool} {rate[k]:.3g}: {one / rate[k]:.1f}× ({haswell / rate[k]:.1f}×)"
            for tool, rate in peers.items()
            if k < len(rate)
        ]
        kind = "dense" if is_dense else "masked"
        row(name, kind, model.length, _WORK[k], f"{one:.1f} ({haswell:.1f})", f"{two / one:.2f}", "; ".join(beside))


def main(setting: Setting) -> None:
    row("family", "model", "L", "work", "M updates/s (for Haswell)", "2 threads / 1", "peers")
    for name in _FAMILIES:
        compare(name, fit(setting.family(name), "plm").model, is_dense=True, on_trees=name == _FAMILIES[0])
    for name in _FAMILIES:
        compare(name, setting.masked_model(name), is_dense=False, on_trees=True)
