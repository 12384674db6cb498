"""The whole `contacts` command beside CCMpred in C, on one thread: time, memory and precision."""

import numpy as np

from pottsbench.core import read_prediction, write_alignment
from pottsbench.evaluate import score_on_structure

from .harness import POTTSBENCH, Setting, peer, row, run

_LARGEST = 2e7  # N·L², which keeps CCMpred to seconds


def main(setting: Setting) -> None:
    commands = {"pottsbench": [*POTTSBENCH, "contacts", "family.aln", "-o", "scores.mat", "--threads", 1]}
    if ccmpred := peer("CCMPRED", "ccmpred"):
        commands["CCMpred"] = [*ccmpred, "-t", 1, "family.aln", "scores.mat"]
    names = [name for name, rows, length in setting.families() if 1e7 < rows * length**2 < _LARGEST][:10]
    row("family", "tool", "s", "MB", "top L/5", "top L/2", "top L")
    figures = {tool: [] for tool in commands}
    for name in names:
        family = setting.family(name)
        write_alignment(family, "family.aln")
        if name == names[0]:
            run(*commands["pottsbench"])  # compiles
        for tool, command in commands.items():
            usage = run(*command)
            accuracy = score_on_structure(read_prediction("scores.mat"), setting.structure(name), family).contacts
            figures[tool].append([usage.seconds, usage.megabytes, *accuracy.precision.values()])
            row(name, tool, *figures[tool][-1])
    for tool, own in figures.items():
        row("mean", tool, *np.mean(own, axis=0).tolist())
