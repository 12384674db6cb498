"""Whole models on published data: WW's entropy, TEM-1's mutants, design on S_A, pairing; and speed beside NumPy."""

import time

import numpy as np

from pottsbench import core, evaluate, infer, synth
from pottsbench.core.mutations import single_mutants
from pottsbench.core.statistics import all_pairs

from .harness import Setting, row, seconds


def ww(setting: Setting) -> None:
    family = core.read_alignment(setting.data / "ww/WW_PF00397.fasta.gz").with_gaps_as("state")
    for method in ("ind", "bm", "pcd"):
        figures = core.thermodynamics(infer.fit(family, method, seed=1).model, seed=1)
        row("WW, nats a site", method, *figures["entropy_per_site"].values(), "converged", figures["converged"])


def tem1(setting: Setting) -> None:
    file, start = setting.data / "dms/BLAT_ECOLX.a2m.gz", time.perf_counter()
    model = infer.fit(core.read_alignment(file), "plm").model
    elapsed = time.perf_counter() - start
    names, measured = zip(
        *core.read_measurements(setting.data / "dms/BLAT_ECOLX_Stiffler2015.csv.gz", "2500"), strict=True
    )
    effects = core.mutation_effects(model, core.read_wild_type(file, model.alphabet), names)
    row("TEM-1", evaluate.correlations(measured, -effects.delta_energy), "s to fit", elapsed)


def s_a(setting: Setting) -> None:
    truth = synth.lattice_truth(624, competitors=core.read_folds(setting.data / "lattice/contact_maps_10000.dat.gz"))
    family = core.read_alignment(setting.data / "lattice/SA_msa.fasta.gz")
    row("S_A", "P_nat > 0.5", "mean P_nat", "5 %", "median", "95 %", "AUC", "mixed")
    for method in ("ind", "mf", "gaussian", "plm", "pcd", "bm"):
        figures = evaluate.design(infer.fit(family, method, seed=1).model, truth, seed=1).to_json()
        row(method, *figures["designed"].values(), figures["auc"], figures["mixed"])
    for group in ("natural", "shuffled_columns", "shuffled_whole"):
        row(group, *figures[group].values())


def kinases(setting: Setting) -> None:
    joined = core.read_alignment(setting.data / "paired/HK_RR.fasta.gz").select_rows(slice(1, None))
    species = core.species_of(joined)
    for half in (set(sorted(set(species))[::2]), set()):
        known, start = [(k, k) for k, own in enumerate(species) if own in half], time.perf_counter()
        found = infer.pair_paralogs(*core.chains_of(joined, 64), (species, species), known=known, seed=1)
        accuracy = found.accuracy((k, k) for k in range(len(joined)))
        row("kinases, pairs known", len(known), accuracy, "s", time.perf_counter() - start)


def beside_numpy() -> None:
    """NumPy's energies are vectorised over rows, and its mutants over pairs."""
    rng = np.random.default_rng(1)

    def dense(length: int) -> core.PottsModel:
        pairs = all_pairs(length)
        return core.PottsModel(
            core.PROTEIN, rng.normal(size=(length, 20)), pairs, rng.normal(size=(len(pairs), 20, 20))
        )

    def plain_energies(model: core.PottsModel, rows: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(rows.T)
        total = sum(field[letters].astype(float) for field, letters in zip(model.fields, columns, strict=True))
        for (i, j), block in zip(model.pairs, model.couplings, strict=True):
            total += block[columns[i], columns[j]]
        return -total

    def plain_singles(model: core.PottsModel, codes: np.ndarray) -> np.ndarray:
        (first, second), every, logits = model.pairs.T, np.arange(len(model.pairs)), model.fields.astype(float)
        np.add.at(logits, first, model.couplings[every, :, codes[second]])
        np.add.at(logits, second, model.couplings[every, codes[first]])
        return logits[np.arange(len(codes)), codes][:, None] - logits

    long, short = dense(300), dense(75)
    codes, rows = rng.integers(20, size=300, dtype=np.uint8), rng.integers(20, size=(10**6, 75), dtype=np.uint8)
    row("work", "s", "NumPy's s", "ratio", "on one thread")
    for name, own, plain, repeats in (
        ("single mutants, L = 300", lambda: single_mutants(long, codes), lambda: plain_singles(long, codes), 20),
        ("10⁶ energies, L = 75", lambda: short.energies(rows), lambda: plain_energies(short, rows), 1),
    ):
        assert np.allclose(own(), plain(), atol=1e-3)
        threaded, theirs = seconds(own, repeats), seconds(plain, repeats)
        core.set_threads(1)
        row(name, threaded, theirs, theirs / threaded, theirs / seconds(own, repeats))
        core.set_threads(None)


def main(setting: Setting) -> None:
    beside_numpy()
    for part in (ww, tem1, s_a, kinases):
        part(setting)
