import itertools
from dataclasses import replace

import numpy as np
import pytest

from pottsbench.core import Alignment, PottsbenchError, chains_of, join, read_alignment, read_structure, species_of
from pottsbench.core.partners import random_species
from pottsbench.core.statistics import site_frequencies
from pottsbench.evaluate import Interface
from pottsbench.infer import pair_paralogs, predict_contacts
from pottsbench.infer.pairing import _match, _Species
from pottsbench.synth import binary_tree, complex_truth, evolve, random_truth, sample


@pytest.fixture(scope="module")
def chains():
    return [random_truth(length, seed=length) for length in (20, 24)]


def named(*names):
    return Alignment.from_rows(["ACDEFHIK"[k:] + "W" * k for k in range(len(names))], names, "protein")


@pytest.mark.parametrize(
    ("name", "species"),
    [
        ("sp|P0AEJ4|ENVZ_ECOLI Sensor OS=Escherichia coli OX=83333 GN=envZ", "83333"),
        ("UniRef90_P1 Kinase n=2 Tax=Bacillus subtilis RepID=X_BACSU", "Bacillus subtilis"),
        ("WP_000001.1 kinase [Vibrio cholerae]", "Vibrio cholerae"),
        ("Acear_0856|Acetohalobium_arabaticum|Pair_0855", "Acetohalobium_arabaticum"),
        ("tr|A0A077|A0A077_WHEAT/30-249", "WHEAT"),
        ("ENVZ_ECOLI/236-295", "ECOLI"),
    ],
)
def test_species_are_recognised(name, species):
    assert species_of(named(name, name, "query")) == [species, species, None]


def test_joining_takes_only_rows_that_have_no_rival():
    first, second = named("a|x", "b|y", "c|y", "d|z"), named("e|z", "f|y", "g|x")
    joined = join(first, second)
    assert joined.names == ("a|x & g|x", "d|z & e|z")
    assert joined.rows() == [first.rows()[0] + second.rows()[2], first.rows()[3] + second.rows()[0]]
    assert join(named("p/1-8 kinase", "q"), named("r", "p/20-27"), "name").names == ("p/1-8 kinase & p/20-27",)
    assert len(join(first, second, species=r"\|(.)")) == len(join(first, second, species="2")) == 2
    with pytest.raises(PottsbenchError, match="show no species"):
        join(named("a", "b"), second)


@pytest.mark.parametrize("shape", [(4, 4), (3, 5), (5, 2)])
def test_matching_and_confidence_agree_with_enumeration(shape):
    energies = np.random.default_rng(1).normal(size=shape)
    totals = {
        frozenset(zip(rows, partners, strict=True)): energies[rows, partners].sum()
        for rows in itertools.combinations(range(shape[0]), min(shape))
        for partners in itertools.permutations(range(shape[1]), min(shape))
    }
    pairs, _, confidence = _match(_Species(*map(np.arange, shape)), energies)
    best = frozenset(map(tuple, pairs.tolist()))
    assert totals[best] == min(totals.values())
    without = [min(total for matching, total in totals.items() if tuple(pair) not in matching) for pair in pairs]
    assert confidence == pytest.approx(np.array(without) - totals[best])


def paired(alignment, known=0):
    species = random_species(len(alignment), 5, seed=1)
    given = [(row, row) for row, own in enumerate(species) if int(own[5:]) <= known]
    found = pair_paralogs(*chains_of(alignment, 20), (species, species), known=given, rounds=15, seed=1)
    return found.accuracy((row, row) for row in range(len(alignment)))


def test_pairing_comes_from_the_interface_or_from_the_tree_and_from_nothing_else(chains):
    strong, none = (complex_truth(*chains, interface_pairs=40, interface_strength=own, seed=1) for own in (0.6, 0))
    assert paired(sample(strong, 2000, seed=1).alignment, known=200)["correct"] > 0.7
    assert paired(evolve(none, binary_tree(2000), rate=1, seed=1).alignment)["correct"] > 0.5
    unrelated = paired(sample(none, 2000, seed=1).alignment)
    assert unrelated["correct"] == pytest.approx(unrelated["chance"], abs=0.04)
    assert unrelated["chance"] == pytest.approx(0.2)


def test_identical_paralogs_are_not_matched_by_their_order():
    rows = Alignment.from_rows(["ACDE"] * 400, [f"row|{k // 4}" for k in range(400)], "protein")
    assert pair_paralogs(rows, rows, rounds=1, seed=1).accuracy((k, k) for k in range(400))["correct"] < 0.35


def test_an_interface_is_found_and_leaves_the_profiles_alone(chains):
    truths = [complex_truth(*chains, interface_strength=own, seed=1) for own in (0.5, 0)]
    rows = [sample(truth, 3000, seed=1).alignment for truth in truths]
    assert np.abs(np.subtract(*map(site_frequencies, rows))).max() < 0.07
    predictions = [predict_contacts(own) for own in rows]
    coupled, apart = (Interface.of(own, truths[0].split) for own in predictions)
    assert coupled.interaction_score == pytest.approx(np.sort(predictions[0].scores[:20, 20:], axis=None)[-4:].mean())
    assert coupled.interaction_score > 3 * apart.interaction_score
    assert coupled.accuracy(truths[0].contacts, truths[0].model.numbering)["top_10"] == 1


def test_kinases_find_their_regulators(shared):
    joined = read_alignment(shared / "paired/HK_RR.fasta.gz").select_rows(slice(1, None))
    kinases, regulators = chains_of(joined, 64)
    species = species_of(joined)
    half = set(sorted(set(species))[::2])
    known = [(row, row) for row, own in enumerate(species) if own in half]
    found = pair_paralogs(kinases, replace(regulators, names=None), (species, species), known=known, rounds=2, seed=1)
    assert found.accuracy((row, row) for row in range(len(joined)))["correct"] > 0.85
    contacts = read_structure(shared / "paired/3dge.pdb.gz").interface(kinases, regulators)
    assert Interface.of(predict_contacts(joined, "gaussian"), 64).accuracy(contacts, joined.numbering)["top_5"] >= 0.8
