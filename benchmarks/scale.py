"""Whole commands at the largest sizes promised, and at a tenth of their work, on all cores."""

import numpy as np

from pottsbench import core, synth

from .harness import Setting, ours, row


def truth(length: int) -> str:
    """As many partners a column as a mask at 12 Å gives."""
    made = synth.random_truth(length, degree=26, strength=0.1, seed=1)
    synth.sample(made, 1, seed=1)  # measures the burn-in, which the file keeps
    core.write_model(made, name := f"truth-{length}.npz")
    return name


def ladder(depth: int) -> str:
    rungs = np.repeat(np.append(0, 2 * np.arange(1, depth) - 1), 2)
    core.write_tree(core.Tree.from_parents(np.append(-1, rungs), np.full(2 * depth + 1, 0.01)), "ladder.nwk")
    return "ladder.nwk"


def family(count: int, length: int) -> str:
    data = synth.evolve(core.read_truth(truth(length)), synth.yule_tree(count, seed=1), rate=2, seed=1)
    core.write_alignment(data.alignment, "family.fasta")
    return "family.fasta"


def main(_: Setting) -> None:
    usual = truth(200)
    jobs = {
        "leaves, L = 200": ((10**5, 10**6), lambda count: f"evolve {usual} --tree yule -n {count} -o data"),
        "ladder's depth, L = 200": ((10**4, 10**5), lambda depth: f"evolve {usual} --tree {ladder(depth)} -o data"),
        "masked L, 10,000 leaves": ((200, 2000), lambda length: f"evolve {truth(length)} --tree yule -n 10000 -o data"),
        "plm's L, N = 20,000": ((158, 500), lambda length: f"contacts {family(20_000, length)} -o out.tsv"),
        "weights' N, L = 200": ((63_000, 200_000), lambda count: f"stats {family(count, 200)}"),
    }
    ours(f"evolve {usual} --tree yule -o data")  # compiles
    row("size", "a tenth", "s", "MB", "whole", "s", "MB")
    for name, (sizes, line) in jobs.items():
        row(name, *(cell for size in sizes for cell in (size, *ours(line(size))[:2])))
