import gzip

import numpy as np
import pytest
from reference import fit_p_value
from scipy import special

from pottsbench.core import LatticeProtein, PottsbenchError, folds, read_alignment, read_folds, read_truth, write_model
from pottsbench.core.contact_energies import miyazawa_jernigan
from pottsbench.engine.lattice import update
from pottsbench.engine.sampler import SiteChoice
from pottsbench.engine.streams import stream_keys
from pottsbench.synth import lattice_truth, sample


def plain_log_p_nat(model, rows):
    energies = model.contact_energies[rows[:, model.folds[..., 0]], rows[:, model.folds[..., 1]]].sum(axis=2)
    return special.log_softmax(-energies, axis=1)[:, model.native]


@pytest.fixture(scope="module")
def small():
    return LatticeProtein(folds.all_folds()[::2503], native=7, beta=30)


def test_there_are_103346_distinct_folds_of_28_contacts():
    walks, contacts = folds._enumerate(), folds.all_folds()
    assert np.array_equal(walks, folds.all_walks())
    assert (np.sort(walks) == np.arange(27)).all()
    assert np.unique(contacts, axis=0).shape == (103_346, 28, 2)
    assert len(np.unique(contacts.reshape(-1, 2), axis=0)) == 156


def test_p_nat_matches_plain_numpy(small):
    rows = np.random.default_rng(1).integers(20, size=(30, 27), dtype=np.uint8)
    assert np.allclose(np.log(small.p_nat(rows)), plain_log_p_nat(small, rows))


@pytest.mark.parametrize("order", ["sweep", "random"])
def test_updates_draw_from_the_exact_conditionals(small, order):
    """Site 26 is updated last in a sweep, so each row's new letter there is a draw given its other letters."""
    rows, keys = np.zeros((20_003, 27), np.uint8), stream_keys(1, "test", 20_003)
    small.sampler.sweep(rows, 2, keys)
    if order == "random":
        rows[:, 26] = 0
        last_site_only = SiteChoice.with_rates(np.eye(27)[26])
        small.sampler.advance(rows, np.full(len(rows), 3), stream_keys(2, "test", len(rows)), last_site_only)
    variants = np.repeat(rows, 20, axis=0)
    variants[:, 26] = np.tile(np.arange(20), len(rows))
    log_p = np.log(small.p_nat(variants)).reshape(-1, 20)
    jitter = np.random.default_rng(1).random(len(rows))
    for beta, is_right in ((30, True), (20, False)):
        conditionals = special.softmax(beta * log_p, axis=1)
        conditionals_by_rank, ranks = -np.sort(-conditionals), np.argsort(np.argsort(-conditionals))
        rank = ranks[np.arange(len(rows)), rows[:, 26]]
        quantiles = (conditionals_by_rank.cumsum(axis=1) - jitter[:, None] * conditionals_by_rank)[
            np.arange(len(rows)), rank
        ]
        assert (fit_p_value((quantiles * 9.999999).astype(int), np.ones(10)) > 1e-3) == is_right


def test_carried_weights_do_not_drift(small):
    row, weights = np.zeros((1, 27), np.uint8), np.empty(len(small.folds))
    update(
        small.landscape,
        row,
        np.array([300_000]),
        stream_keys(1, "test", 1),
        SiteChoice.with_rates(np.ones(27)),
        weights,
    )
    assert np.log(weights[0] / weights.sum()) == pytest.approx(plain_log_p_nat(small, row)[0], rel=1e-9)


def test_a_native_fold_is_the_same_by_number_and_by_contacts(tmp_path):
    by_number = lattice_truth(5000, competitors=50, seed=1)
    by_contacts = lattice_truth(folds.all_folds()[5000][::-1, ::-1], competitors=50, seed=1)
    assert np.array_equal(by_number.model.folds, by_contacts.model.folds)
    assert np.array_equal(
        by_number.contacts.within(4), by_number.contacts.touching | (abs(np.subtract.outer(range(27), range(27))) == 1)
    )
    write_model(by_number, tmp_path / "t.npz")
    rows = [
        sample(truth, 9, sweeps=3, seed=1).alignment.rows() for truth in (by_number, read_truth(tmp_path / "t.npz"))
    ]
    assert rows[0] == rows[1]
    with pytest.raises(PottsbenchError, match="any fold"):
        lattice_truth(np.array([[0, 3]]))


def test_the_published_energies_and_p_nat(shared):
    order = [
        "ACDEFGHIKLMNPQRSTVWY".index(letter) for letter in (shared / "lattice/mj1996_alphabet.txt").read_text().strip()
    ]
    assert np.array_equal(miyazawa_jernigan()[np.ix_(order, order)], np.loadtxt(shared / "lattice/mj1996.txt"))
    model = lattice_truth(624, competitors=read_folds(shared / "lattice/contact_maps_10000.dat.gz")).model
    with gzip.open(shared / "lattice/SA_pnat.txt.gz") as file:
        published = np.loadtxt(file)
    rows = read_alignment(shared / "lattice/SA_msa.fasta.gz").codes
    assert np.abs(model.p_nat(rows[::5]) - published[::5]).max() < 1e-6
    assert model.p_nat(sample(model, 200, sweeps=100, seed=1).alignment.codes).mean() == pytest.approx(0.9949, abs=3e-4)
