"""Accurate fits: masked pcd beside CCMpredPy, S_B, PF00014 beside adabmDCA, ACE's p7 example, and HIV protease."""

import gzip
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from pottsbench.core import (
    Alignment,
    PottsModel,
    read_alignment,
    read_truth,
    read_weights,
    set_threads,
    write_alignment,
)
from pottsbench.core.statistics import agreement, all_pairs, connected_correlations, pair_counts
from pottsbench.engine.backend import Moments
from pottsbench.engine.clusters import Penalty
from pottsbench.infer import ace, fit
from pottsbench.synth import sample

from .harness import Setting, beside, peer, race, ratios, row, run


def timed_fit(alignment: Alignment, method: str, **parameters: object) -> tuple:
    """The seconds on the clock, and those of the processors together."""
    start, cpu = time.perf_counter(), time.process_time()
    return fit(alignment, method, seed=1, **parameters), time.perf_counter() - start, time.process_time() - cpu


def s_b(setting: Setting) -> None:
    listed = (setting.data / "lattice/structures_ABCD.tsv").read_text().splitlines()[2].split("\t")[2].split()
    rows = read_alignment(setting.data / "lattice/SB_msa.aln.gz").select_rows(slice(None, 45_000, 9))
    for method in ("mf", "gaussian", "plm", "bm", "ace"):
        fitted, seconds, _ = timed_fit(rows, method)
        top = {f"{i + 1}-{j + 1}" for i, j, _ in fitted.predict("apc").ranked()[:28]}
        row(
            "S_B",
            method,
            "contacts in the top 28",
            len(top & set(listed)),
            "s",
            seconds,
            "converged",
            fitted.details["converged"],
        )


def correlations_of(model: PottsModel, family: Alignment, sweeps: int, device: str = "cpu") -> list[float]:
    pairs, fresh = all_pairs(family.length), sample(model, 50_000, sweeps=sweeps, device=device, seed=2).alignment
    figures = agreement(
        *map(connected_correlations, (pair_counts(family, pairs, family.weights), pair_counts(fresh, pairs)))
    )
    return [figures["correlation"], figures["slope"]]


def race_adabmdca(family: Alignment, device: str, time_limit: float) -> None:
    """Its Boltzmann learning stops at Pearson 0.95, on its own training chains."""
    if not (python := peer("ADABMDCA_PYTHON")):
        return
    write_alignment(family, "family.fasta")
    program, start = beside(python, "adabmDCA"), time.perf_counter()
    try:
        command = [program, "train", "-d", "family.fasta", "-o", "peer", "--strategy", "pcd", "--device", device]
        subprocess.run(command, capture_output=True, check=True, timeout=time_limit)
        row("adabmDCA, s", time.perf_counter() - start)
    except subprocess.TimeoutExpired:
        history = next(Path("peer").glob("*history.csv")).read_text().splitlines()
        row(f"adabmDCA, stopped after {time_limit:.0f} s", history[0][:80], history[-1][:120])


def pf00014(setting: Setting) -> None:
    family = read_alignment(setting.data / "pf00014/PF00014_ace.fasta.gz").with_gaps_as("state")
    fitted, seconds, cpu = timed_fit(family, "bm")
    row("PF00014 bm", "s", seconds, "CPU s", cpu, fitted.details)
    race_adabmdca(family, "cpu", 10 * seconds)
    for sweeps in (300, 2000):
        row(f"r and slope after {sweeps} sweeps", *correlations_of(fitted.model, family, sweeps))


def masked_pcd(setting: Setting) -> None:
    """CCMpredPy's steps all cost the same, so its 2,000 are extrapolated from 10 and 60."""
    if not (python := peer("CCMGEN_PYTHON")):
        return
    row("masked pcd", "L", "our s", "CCMpredPy (in brackets, for Haswell)")
    for name in ("1t8kA", "1r26A"):
        write_alignment(setting.family(name), "family.aln")
        Path("family.pdb").write_bytes(gzip.decompress((setting.data / f"psicov/{name}.pdb.gz").read_bytes()))
        flags = "--ofn-cd --persistent --pdb-file family.pdb --contact-threshold 12 --aln-format psicov -m out.mat"
        short, long = (
            run(beside(python, "ccmpred"), *flags.split(), "--maxit", steps, "family.aln") for steps in (10, 60)
        )
        whole = long._replace(seconds=short.seconds + (long.seconds - short.seconds) / 50 * 1990)
        usages = race("fit family.aln --structure family.pdb --seed 1 -o truth.npz", {}) | {"peer": whole}
        assert read_truth("truth.npz").origin["fit"]["converged"]
        row(name, setting.family(name).length, usages["ours"].seconds, ratios(usages, "peer"))


def p7(setting: Setting) -> None:
    """From ACE's own file of frequencies, with its penalty and sample size, on one thread."""
    file = setting.data / "reference/ace_p7.p"
    lines = [np.array(line.split(), float) for line in file.read_text().splitlines()]
    sizes, pairs = np.array([len(line) + 1 for line in lines[:71]]), all_pairs(71)
    sites = np.array([np.pad([1 - line.sum(), *line], (0, sizes.max() - 1 - len(line))) for line in lines[:71]])
    joint = np.zeros((len(pairs), sizes.max(), sizes.max()))
    for block, (i, j), line in zip(joint, pairs, lines[71:], strict=True):
        block[1 : sizes[i], 1 : sizes[j]] = line.reshape(sizes[i] - 1, -1)
        block[1:, 0] = sites[i, 1:] - block[1:].sum(axis=1)
        block[0] = sites[j] - block.sum(axis=0)
    target, limits = Moments(sites, pairs, joint, np.zeros(len(pairs))), ace.Limits(1.0, 1e7, 50_000)
    set_threads(1)
    ace.expand(target, sizes, 4130, Penalty(0.0002, False), limits._replace(max_work=1), seed=1)  # compiles
    start = time.perf_counter()
    row(
        "p7 ace",
        ace.expand(target, sizes, 4130, Penalty(0.0002, False), limits, seed=1)[1],
        "s",
        time.perf_counter() - start,
    )
    set_threads(None)
    if program := peer("ACE", "ace"):
        Path("p7.p").write_text(file.read_text())
        usage = run(*program, "-d", ".", "-i", "p7", "-o", "p7-out", "-g2", 0.0002, "-b", 4130)
        row("ACE", "s", usage.seconds, Path("p7-out.sce").read_text().splitlines()[-1].replace("\t", " "))


def hiv(setting: Setting) -> None:
    rows = read_alignment(setting.data / "hiv/pr.exper.reduce4.seq.gz")
    rows = replace(rows, given_weights=read_weights(setting.data / "hiv/pr.exper.weights"))
    fitted, seconds, cpu = timed_fit(rows, "mi3")
    row("HIV mi3", "s", seconds, "CPU s", cpu, fitted.details)
    pairs, fresh = all_pairs(rows.length), sample(fitted.model, 10**6, chains=50_000, spacing=8, seed=2).alignment
    wanted, found = pair_counts(rows, pairs, rows.weights) / rows.weights.sum(), pair_counts(fresh, pairs) / len(fresh)
    row(
        "mean relative error of marginals above 0.01",
        float(np.abs(found[wanted > 0.01] / wanted[wanted > 0.01] - 1).mean()),
    )


def main(setting: Setting) -> None:
    for part in (masked_pcd, s_b, pf00014, p7, hiv):
        part(setting)
