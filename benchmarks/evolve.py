"""The whole `evolve` command beside `ccmgen`, and start-up beside importing NumPy and Numba."""

import json
import statistics
import sys
from functools import partial
from pathlib import Path

from pottsbench.core import write_model
from pottsbench.core.equilibrium import Equilibrium

from .harness import Setting, beside, in_turn, ours, peer, race, ratios, row, run

_LEAVES, _LEVELS = 2**15, 15


def beside_ccmgen(setting: Setting, name: str) -> None:
    """CCMgen makes one update a site from root to leaf, rounded down on each branch. We make as many."""
    model = setting.masked_model(name)
    for suffix in ("npz", "braw"):
        write_model(model, f"model.{suffix}")
    python = peer("CCMGEN_PYTHON")
    for tree, share in {"star": 1, "binary": model.length // _LEVELS * _LEVELS / model.length}.items():
        flags = f"--tree-{tree} --num-sequences {_LEAVES} --mutation-rate 1 --num-threads 1 model.braw {tree}.fasta"
        peers = {"ccmgen": partial(run, beside(python, "ccmgen"), *flags.split())} if python else {}
        rate = share * Equilibrium.of(model).change_probability()
        usages = race(f"evolve model.npz --tree {tree} -n {_LEAVES} --rate {rate} -o data", peers)
        assert not python or Path(f"{tree}.fasta").exists()  # ccmgen's status is 0 even if it fails
        updates = json.loads(Path("data/dataset.json").read_text())["updates"]
        row(name, model.length, tree, updates, usages["ours"].seconds, python and ratios(usages, "ccmgen"))


def start_up() -> None:
    for line, library in {"--help": "numpy", "evolve model.npz --tree binary -n 100 -o data": "numba"}.items():
        runs = in_turn(
            {line: partial(ours, line), library: partial(run, sys.executable, "-c", f"import {library}")}, 21
        )
        own, other = (statistics.median(each).seconds for each in runs.values())
        row(line, own, f"import {library}", other, f"{own / other:.1f}×")


def main(setting: Setting) -> None:
    row("family", "L", "tree", "updates", "our s", "ccmgen (in brackets, for Haswell)")
    for name in ("1r26A", "1t8kA"):
        beside_ccmgen(setting, name)
    start_up()
