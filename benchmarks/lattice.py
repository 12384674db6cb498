"""Lattice proteins: the cost and the drift of an update, and S_A beside its published alignment."""

import numba
import numpy as np

from pottsbench.core import read_alignment, read_folds, set_threads
from pottsbench.core.statistics import site_frequencies
from pottsbench.engine.lattice import update
from pottsbench.engine.sampler import SiteChoice
from pottsbench.engine.streams import stream_keys
from pottsbench.synth import lattice_truth, sample

from .harness import Setting, row, seconds


@numba.njit
def plain_p_nat(letters: np.ndarray, folds: np.ndarray, energies: np.ndarray, native: int) -> float:
    total = own = 0.0
    for fold in range(len(folds)):
        energy = 0.0
        for contact in range(28):
            energy += energies[letters[folds[fold, contact, 0]], letters[folds[fold, contact, 1]]]
        weight = np.exp(-energy)
        total += weight
        own = weight if fold == native else own
    return own / total


def main(setting: Setting) -> None:
    truth = lattice_truth(624, competitors=read_folds(setting.data / "lattice/contact_maps_10000.dat.gz"))
    model, published = truth.model, read_alignment(setting.data / "lattice/SA_msa.fasta.gz")
    rows, keys = published.codes[:8].copy(), stream_keys(1, "benchmark", 8)
    set_threads(1)
    plain = seconds(lambda: [plain_p_nat(own, model.folds, model.contact_energies, 624) for own in rows], 20) / 8
    on_trees = seconds(lambda: model.sampler.advance(rows, np.full(8, 540), keys)) / (8 * 540)
    in_sweeps = seconds(lambda: model.sampler.sweep(rows, 20, keys)) / (8 * 540)
    row("µs: plain P_nat", plain * 1e6, "update on a tree", on_trees * 1e6, "update in a sweep", in_sweeps * 1e6)

    set_threads(None)
    ours = sample(truth, 4000, chains=1000, spacing=16, seed=1).alignment
    correlation = np.corrcoef(site_frequencies(ours).ravel(), site_frequencies(published).ravel())[0, 1]
    row("S_A: mean P_nat", f"{model.p_nat(ours.codes).mean():.5f}", "site frequencies' r", float(correlation))

    # The kernel itself, since the sampler would recompute the weights several times a second.
    weights = np.empty(len(model.folds))
    update(model.landscape, rows[:1], np.array([10**7]), keys, SiteChoice.with_rates(np.ones(27)), weights)
    row(
        "after 10⁷ updates, relative error in 1/P_nat − 1",
        weights[1:].sum() / weights[0] / (1 / model.p_nat(rows[:1])[0] - 1) - 1,
    )
