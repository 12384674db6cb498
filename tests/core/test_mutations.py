import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st

from pottsbench.core import (
    PROTEIN,
    Alignment,
    LatticeProtein,
    PottsbenchError,
    WildType,
    mutation_effects,
    read_measurements,
    read_mutants,
)
from pottsbench.core.folds import all_folds

WILD = "MKTAYIWQRS"
MODEL = reference.random_model(10, 20, density=0.6, alphabet=PROTEIN)


def energy(model, text):
    return -reference.log_weights(model, Alignment.from_rows([text], alphabet=PROTEIN).codes)[0]


def mutated(text, mutant):
    letters = list(text)
    for each in mutant.split(":"):
        letters[int(each[1:-1]) - 1] = each[-1]
    return "".join(letters)


@given(st.integers(2, 14), st.integers(2, 32), st.floats(0, 1), st.integers(0, 99))
def test_energies_match_plain_numpy(length, states, density, seed):
    model = reference.random_model(length, states, seed, density=density)
    rows = np.random.default_rng(seed).integers(states, size=(700, length), dtype=np.uint8)
    assert model.energies(rows) == pytest.approx(-reference.log_weights(model, rows), abs=1e-4)


def test_missing_data_is_the_mean_over_letters():
    gapped = Alignment.from_rows(["MK-AYI-QRS"], alphabet=PROTEIN).codes
    filled = [energy(MODEL, f"MK{a}AYI{b}QRS") for a in PROTEIN.letters for b in PROTEIN.letters]
    assert MODEL.energies(gapped)[0] == pytest.approx(np.mean(filled), abs=1e-4)


def test_all_single_mutants():
    effects = mutation_effects(MODEL, WILD)
    assert len(set(effects.mutants)) == 190
    expected = [energy(MODEL, mutated(WILD, name)) - energy(MODEL, WILD) for name in effects.mutants]
    assert effects.delta_energy == pytest.approx(expected, abs=1e-5)


@given(st.lists(st.dictionaries(st.integers(1, 10), st.sampled_from(PROTEIN.letters), min_size=1), min_size=1))
def test_multiple_mutants_and_their_epistasis(changes):
    names = [":".join(f"{WILD[position - 1]}{position}{new}" for position, new in each.items()) for each in changes]
    effects = mutation_effects(MODEL, WILD, names)

    def change(name):
        return energy(MODEL, mutated(WILD, name)) - energy(MODEL, WILD)

    assert effects.delta_energy == pytest.approx(list(map(change, names)), abs=1e-4)
    assert effects.epistasis == pytest.approx(
        [change(name) - sum(map(change, name.split(":"))) for name in names], abs=1e-4
    )


def test_a_lattice_proteins_mutants_follow_p_nat():
    lattice, wild, names = LatticeProtein(all_folds()[::500], 0), "EKAMPAMDPDMAHEHKKKIRAWMFEGE", ["E1C", "K2W:M4D:E27A"]
    p_nat = lattice.p_nat(Alignment.from_rows([wild, *(mutated(wild, name) for name in names)]).codes)
    assert mutation_effects(lattice, wild, names).delta_energy == pytest.approx(1000 * np.log(p_nat[0] / p_nat[1:]))


def test_positions_can_count_residues_with_inserts_and_gaps():
    expected = mutation_effects(MODEL, "MKT-YIWQRS", ["Y5C", "S10A:M1G"]).delta_energy
    wild, names = WildType("aaMKT-YgIWQRS", 101), ["y106c", "S112A, M103G", "A101C", "Y106*", "WT"]
    assert mutation_effects(MODEL, wild, names).delta_energy == pytest.approx(
        [*expected, np.nan, np.nan, 0], nan_ok=True
    )
    assert mutation_effects(MODEL, wild, first_residue=101).mutants[-1] == "S112Y"
    with pytest.raises(PottsbenchError, match=r"Y106C: the wild type has nothing .* --first-residue 101"):
        mutation_effects(MODEL, wild.text, ["Y106C"])


@pytest.mark.parametrize(
    ("name", "fault"), [("p.Met1Ala", "not a mutant"), ("M1A:M1C", "twice"), ("A1C:M2C", "has M at position 1")]
)
def test_bad_mutants_are_named(name, fault):
    with pytest.raises(PottsbenchError, match=fault):
        mutation_effects(MODEL, WILD, [name])


@pytest.mark.parametrize(
    "text",
    [
        "M1A\t0.5\nK2C:T3D\t-1\nA4C\tNA\n",
        '\ufeffMutant,Fitness\r\nM1A,0.5\r\n"K2C:T3D",-1\r\nA4C,\r\n',
        "My scan;\nfitness;variant\n0,5;M1A\n−1;K2C:T3D\n#N/A;A4C\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (file := tmp_path / "table").write_bytes(text.encode())
    names, values = zip(*read_measurements(file), strict=True)
    assert list(names) == read_mutants(file) == ["M1A", "K2C:T3D", "A4C"]
    assert values == pytest.approx([0.5, -1, np.nan], nan_ok=True)


def test_a_plain_list_may_join_substitutions_by_commas(tmp_path):
    (file := tmp_path / "list").write_text("M1A,K2C\nT3D,A4C\nY5A\n")
    assert read_mutants(file) == ["M1A:K2C", "T3D:A4C", "Y5A"]
    file.write_text("mutant,a,b\nM1A,1,2 %\n")
    with pytest.raises(PottsbenchError, match="--column; the columns are mutant, a, b"):
        read_measurements(file)
    with pytest.raises(PottsbenchError, match="line 2: '2 %' is not a number"):
        read_measurements(file, "b")
