"""The whole `contacts` command beside CCMpred in C and plmc, and sequence weights beside plmc, on one thread."""

import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import takewhile

import numpy as np

from pottsbench.core import Prediction, read_prediction, write_alignment
from pottsbench.evaluate import score_on_structure

from .harness import HASWELL, Setting, Usage, in_turn, peer, race, ratios, row, run

_FAMILIES = 10
_WEIGHTING = """
import timeit
from pottsbench import core
core.set_threads(1)
family = core.read_alignment("family.fasta")
print(min(timeit.repeat(lambda: family.weights_at(0.8), number=1, repeat=2)))
"""


def contacts(setting: Setting, ccmpred: list[str] | None, plmc: list[str] | None) -> None:
    """Of the families with L ≥ 100, the smallest and the median one. plmc has no default stop, and gets 100 steps."""
    costs = sorted((rows * length**2, name) for name, rows, length in setting.families() if length >= 100)
    figures = defaultdict(list)
    row("family", "N", "L", "our s", "CCMpred", "plmc", "MB: ours, CCMpred, plmc")
    for _, name in [*costs[:_FAMILIES], costs[len(costs) // 2]]:
        family, peers = setting.family(name), {}
        for suffix in ("aln", "fasta"):
            write_alignment(family, f"family.{suffix}")
        if ccmpred:
            peers["CCMpred"] = partial(run, *ccmpred, "-t", 1, "family.aln", "CCMpred.mat")
        if plmc:
            flags = f"-le {0.2 * (family.length - 1)} -lh 0.01 -g -m 100 -n 1 -c plmc.txt family.fasta"
            peers["plmc"] = partial(run, *plmc, *flags.split())
        usages = race("contacts family.aln -o ours.mat", peers, rounds=1)
        for tool in ("ours", *peers):
            scores = read_prediction("plmc.txt" if tool == "plmc" else f"{tool}.mat").scores_over(family.length)
            precision = score_on_structure(Prediction(scores), setting.structure(name), family).contacts.precision
            figures[tool].append([usages[tool].seconds, *precision.values()])
        memory = ", ".join(f"{usages[tool].megabytes:.0f}" for tool in ("ours", *peers))
        row(name, len(family), family.length, usages["ours"].seconds, *map(partial(ratios, usages), peers), memory)
    row("means", "s", "precision at L/5", "L/2", "L")
    for tool, own in figures.items():
        row(tool, *np.mean(own, axis=0).tolist())


def plmc_weighting(plmc: list[str]) -> float:
    """The seconds from its last line about reading to its line about the weights. The fit is not waited for."""
    with subprocess.Popen([*plmc, "-n", "1", "family.fasta"], stderr=subprocess.PIPE, text=True) as process:
        times = [time.perf_counter() for _ in takewhile(lambda line: "Effective" not in line, process.stderr)]
        elapsed = time.perf_counter() - times[-1]
        process.kill()
    return elapsed


def own_weighting(**environment: str) -> float:
    return float(run(sys.executable, "-c", _WEIGHTING, **environment).output.split()[-1])


def weights(setting: Setting, plmc: list[str]) -> None:
    row("weights of 20,000 rows", "L", "our s", "plmc")
    for name in [name for name, rows, _ in setting.families() if rows >= 20_000]:
        write_alignment(family := setting.family(name).select_rows(slice(20_000)), "family.fasta")
        entrants = {"ours": own_weighting, "haswell": partial(own_weighting, **HASWELL)}
        times = in_turn(entrants | {"plmc": partial(plmc_weighting, plmc)})
        usages = {tool: Usage(float(np.median(own)), 0, "") for tool, own in times.items()}
        row(name, family.length, usages["ours"].seconds, ratios(usages, "plmc"))


def main(setting: Setting) -> None:
    contacts(setting, peer("CCMPRED", "ccmpred"), plmc := peer("PLMC", "plmc"))
    if plmc:
        weights(setting, plmc)
