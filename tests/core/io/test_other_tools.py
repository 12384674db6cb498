"""Other programs' files, against their own figures or an independent reader."""

import gzip
import random
from dataclasses import replace

import dendropy
import numpy as np
import pytest
import reference
from Bio import AlignIO, SeqIO
from Bio.PDB import MMCIFParser, PDBParser
from hypothesis import given
from hypothesis import strategies as st

from pottsbench import core
from pottsbench.core import (
    PROTEIN,
    RNA,
    Alignment,
    PottsbenchError,
    Prediction,
    read_alignment,
    read_model,
    read_prediction,
    read_structure,
    read_tree,
)
from pottsbench.core.io import newick
from pottsbench.synth import sample, yule_tree

MODEL_ENDINGS = ["npz", "braw", "raw", "params", "dat", "npy"]
ALIGNMENT_ENDINGS = ["fasta", "a3m", "sto", "clustal", "phy", "aln"]


def as_ours(row, alphabet):
    return "".join(letter if letter in alphabet.letters else "-" for letter in row.upper())


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("clustalw_protein.aln", "clustal"),
        ("globins4_interleaved.sto", "stockholm"),
        ("pfam_seed_fn3.sto", "stockholm"),
        ("rfam_seed.sto", "stockholm"),
        ("phylip_interleaved.phy", "phylip"),
        ("phylip_sequential.phy", "phylip-sequential"),
    ],
)
def test_alignments_agree_with_biopython(shared, name, layout):
    ours = read_alignment(shared / "formats/alignments" / name)
    theirs = AlignIO.read(shared / "formats/alignments" / name, layout)
    assert ours.rows() == [as_ours(str(record.seq), ours.alphabet) for record in theirs]
    assert (ours.alphabet == RNA) == name.startswith("rfam")


@pytest.mark.parametrize(
    "name", ["evcouplings_example.a2m", "hhsuite_query.a3m", "trrosetta_1a3aA.a3m", "pfam_full_PF09645.sto"]
)
def test_inserts_are_dropped(shared, name):
    path = shared / "formats/alignments" / name
    if name.endswith("sto"):
        rows = [line.split()[1] for line in path.read_text().splitlines() if line[:1] not in "#/"]
    else:
        rows = [str(record.seq) for record in SeqIO.parse(path, "fasta") if not record.id.startswith("ss_")]
    assert read_alignment(path).rows() == [
        as_ours("".join(c for c in row if c.isupper() or c == "-"), PROTEIN) for row in rows
    ]


@pytest.mark.parametrize(
    "name", ["1a8o.cif", "1a8o.pdb", "1cbn.pdb", "1hag.pdb", "1lcd.pdb", "2vqc.cif", "colabfold_model.cif"]
)
def test_structures_agree_with_biopython(shared, name):
    path = shared / "formats/structures" / name
    theirs = (MMCIFParser if name.endswith("cif") else PDBParser)(QUIET=True).get_structure("", path)[0]
    chain = max(read_structure(path).chains, key=lambda chain: len(chain.sequence))
    residues = [
        each
        for each in theirs[chain.name]
        if "CA" in each and "N" in each and (each.id[0] == " " or each.resname == "MSE")
    ]
    assert len(residues) == len(chain.sequence)
    assert "X" not in chain.sequence
    # The two may choose different side chains where a residue has several.
    assert (
        np.abs(np.array([each["CB" if "CB" in each else "CA"].coord for each in residues]) - chain.positions).max()
        < 0.7
    )
    assert read_structure(path).contact_map(Alignment.from_rows([chain.sequence])).resolved.all()


def test_rna_is_matched_and_measured_between_heavy_atoms(shared):
    chain, residues = read_structure(shared / "rna/4tzx_X.pdb.gz").match(
        read_alignment(shared / "rna/RF00167.fasta.gz")
    )
    with gzip.open(shared / "rna/4tzx_X.pdb.gz", "rt") as file:
        theirs = next(PDBParser(QUIET=True).get_structure("", file)[0].get_chains())
    expected = min(a - b for a in theirs[12 + 10] for b in theirs[12 + 40])
    assert chain.contact_map(residues).distances[9, 39] == pytest.approx(expected, abs=1e-3)


def test_nexus_and_the_trees_that_must_be_refused(shared):
    folder = shared / "formats/trees"
    theirs = dendropy.Tree.get(path=folder / "beast_mcc.nex", schema="nexus", preserve_underscores=True)
    ours = read_tree(folder / "beast_mcc.nex")
    assert (set(ours.leaf_names), ours.lengths.sum()) == (
        set(theirs.taxon_namespace.labels()),
        pytest.approx(theirs.length()),
    )
    for name, cause in {"APG_angiosperms.nwk": "no length|are named", "ADH.nhx": "2 leaves are named 'ADH2'"}.items():
        with pytest.raises(PottsbenchError, match=cause):
            read_tree(folder / name)


def test_adabmdcas_model_gives_its_energies(shared):
    model = read_model(shared / "reference/tiny.adabmDCA.params.dat")
    table = np.loadtxt(shared / "reference/tiny.adabmDCA.energies.csv", str, delimiter=",", skiprows=1)
    assert np.allclose(
        model.energies(Alignment.from_rows(table[:, 1].tolist(), alphabet=model.alphabet).codes),
        table[:, 2].astype(float),
        atol=1e-4,
    )


@pytest.mark.parametrize(("name", "states"), [("tiny.plmc", 21), ("tiny.plmc_gapignore", 20)])
def test_plmcs_model_gives_its_scores(shared, name, states):
    model = read_model(shared / f"reference/{name}.params")
    norms = model.pair_matrix(np.linalg.norm(model.couplings, axis=(1, 2)))
    means, pairs = norms.sum(axis=1) / 9, np.triu_indices(10, 1)
    theirs = read_prediction(shared / f"reference/{name}.couplings").scores
    assert len(model.alphabet) == states
    assert np.allclose((norms - np.outer(means, means) / means.mean())[pairs], theirs[pairs], atol=1e-4)


def test_ccmpreds_model_gives_its_scores(shared):
    model = read_model(shared / "reference/tiny.ccmpred.raw")
    centred = model.couplings - model.couplings.mean(axis=(1, 2), keepdims=True)
    theirs = read_prediction(shared / "reference/tiny.ccmpred.noapc.mat").scores
    assert model.alphabet.has_gap_state
    assert np.allclose(np.linalg.norm(centred[:, :20, :20], axis=(1, 2)), theirs[tuple(model.pairs.T)], atol=1e-3)


def test_aces_model_gives_its_frequencies(shared):
    model, rows = read_model(shared / "reference/ace_p7.j"), np.zeros((4000, 71), np.uint8)
    model.sampler.sweep(rows, 50, np.arange(4000, dtype=np.uint64) << np.uint64(32))
    theirs = [float(line.split()[0]) for line in (shared / "reference/ace_p7.p").read_text().splitlines()[:71]]
    assert np.abs((rows == 1).mean(axis=0) - theirs).max() < 0.05
    with pytest.raises(PottsbenchError, match="frequencies"):
        read_model(shared / "reference/ace_p7.p")


def test_the_remaining_reference_files(shared):
    for path in (shared / "reference").glob("*.mat"):
        pairs = np.triu_indices(len(theirs := np.loadtxt(path)), 1)
        assert np.allclose(read_prediction(path).scores[pairs], theirs[pairs])
    listed = read_prediction(shared / "reference/plmc_DHFR.couplings.gz")
    assert (listed.scores[0, 1], listed.sequence[:3]) == (0.275207, "MIS")
    assert read_model(shared / "reference/ccmpredpy_1atzA.braw.gz").length == 75
    assert read_alignment(shared / "reference/ace_p7_alignment.fasta.gz").codes.shape == (4131, 71)
    assert core.read_weights(shared / "reference/1atzA.weights.txt").sum() == pytest.approx(1149.4358, abs=1e-2)


@given(st.sampled_from(MODEL_ENDINGS), st.sampled_from(MODEL_ENDINGS), st.booleans(), st.integers(0, 99))
def test_energy_differences_survive_every_conversion(tmp_path_factory, first, second, has_gap, seed):
    alphabet, folder = PROTEIN.with_gap_state() if has_gap else PROTEIN, tmp_path_factory.mktemp("models")
    model = again = reference.random_model(4, len(alphabet), seed, density=0.6, alphabet=alphabet)
    for ending in (first, second):
        core.write_model(again, folder / f"m.{ending}")
        again = read_model((folder / f"m.{ending}").rename(folder / "no ending"))
    rows = np.random.default_rng(seed).integers(len(alphabet), size=(50, 4))
    assert again.alphabet == alphabet
    assert np.ptp(reference.log_weights(again, rows) - reference.log_weights(model, rows)) < 1e-4


def test_mi3s_sign_and_bmdcas_numbers(tmp_path):
    np.save(tmp_path / "J.npy", np.array([[0, 2, 0, 0]], np.float32))
    energies = read_model(tmp_path / "J.npy").energies(reference.all_sequences(2, 2))
    assert np.allclose(energies - energies[0], [0, 2, 0, 0])
    fields = "".join(f"h {i} {a} {a == 0:d}\n" for i in range(2) for a in range(21))
    (tmp_path / "p.txt").write_text("J 0 1 1 2 0.5\nJ 1 0 2 1 0.5\n" + fields)
    model = read_model(tmp_path / "p.txt")
    assert model.energies(Alignment.from_rows(["AC", "CA", "-A"], alphabet=model.alphabet).codes).tolist() == [
        -0.5,
        0,
        -1,
    ]
    (tmp_path / "p.txt").write_text("J 0 1 1 2 0.5\nJ 1 0 2 1 0.7\n" + fields)
    with pytest.raises(PottsbenchError, match="twice"):
        read_model(tmp_path / "p.txt")


@given(st.sampled_from(ALIGNMENT_ENDINGS), st.integers(1, 5), st.integers(1, 130), st.integers(0, 99))
def test_alignments_round_trip(tmp_path_factory, ending, rows, length, seed):
    alignment = Alignment(np.random.default_rng(seed).integers(21, size=(rows, length)), PROTEIN)
    file = tmp_path_factory.mktemp("a") / f"a.{ending}"
    core.write_alignment(alignment, file)
    again = read_alignment(file, PROTEIN)
    assert (again.rows(), again.names) == (alignment.rows(), alignment.names)


@pytest.mark.parametrize(
    "text",
    [
        "1 3 0.5\n2 3 0.25\n",
        "My results\n\nScore;J;I;note\n0,5;3;1;a\n;;;\n0,25;2,0;3\n",
        '"i","A_i","j","A_j","fn","cn"\n1,M,3,K,9,0.5\n2,A,3,K,9,0.25\n',
        "1 M 3 K 0 0.5\n2 A 3 K 0 0.25\n",
        "PFRMAT RR\nRMODE 1\nMODEL 1\nMAK\nA1 A3 0.5\nA2 A3 0.25\nEND\n",
        "0,0,0.5,0\n0,0,0.25,0\n0,0,0,0\n0,0,0,0\n",
    ],
)
def test_predictions_as_programs_and_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "p").write_text(text)
    assert read_prediction(tmp_path / "p").ranked()[:2] == [(0, 2, 0.5), (1, 2, 0.25)]


def test_damaged_files_give_one_clear_line(tmp_path):
    model = reference.random_model(3, 20, alphabet=PROTEIN)
    alignment = sample(model, 3, seed=1).alignment
    alignment = replace(alignment, codes=np.tile(alignment.codes, 5), numbering=None)
    for ending in MODEL_ENDINGS:
        core.write_model(model, tmp_path / f"model.{ending}")
    for ending in ALIGNMENT_ENDINGS:
        core.write_alignment(alignment, tmp_path / f"alignment.{ending}")
    for ending in ("tsv", "mat", "rr"):
        core.write_prediction(Prediction.of(model), tmp_path / f"prediction.{ending}")
    core.write_tree(yule_tree(5, seed=1), tmp_path / "tree.nex")
    (tmp_path / "tree.nwk").write_text(newick.render(yule_tree(5, seed=1)))
    (tmp_path / "structure.pdb").write_text(reference.helix_pdb("MKTAYIW"))
    (tmp_path / "structure.txt").write_text("i j\n1 5\n2 9\n")
    readers = {
        "model": read_model,
        "alignment": read_alignment,
        "prediction": read_prediction,
        "tree": read_tree,
        "structure": read_structure,
    }
    rng, messages = random.Random(1), []
    for file in sorted(tmp_path.iterdir()):
        content = file.read_bytes()
        cases = [(content, reader) for reader in readers.values()] + [(b"", readers[file.stem])]
        for _ in range(120):
            start = rng.randrange(rng.choice([min(200, len(content)), len(content)]))
            junk = bytes(rng.choices(b"\n\t ,;:()[]'\">#-.*019eJh\0\xff", k=rng.randrange(4)))
            cases.append(
                (content[:start] + junk + content[start + rng.choice([0, 1, 1, 9, 10**9]) :], readers[file.stem])
            )
        for damaged, reader in cases:
            file.write_bytes(damaged)
            try:
                reader(file)
            except PottsbenchError as error:
                messages.append(str(error))
    assert len(messages) > 1000
    assert all(message.startswith(str(tmp_path)) for message in messages)


def test_contact_lists_from_spreadsheets(tmp_path):
    (tmp_path / "c").write_text("My contacts\ni;j\n1,0;9,0\n1.0E+01;2\n")
    assert read_structure(tmp_path / "c").pairs.tolist() == [[0, 8], [1, 9]]
    (tmp_path / "c").write_text("i,j\n#REF!,9\n2,10\n")
    with pytest.raises(PottsbenchError, match="line 2"):
        read_structure(tmp_path / "c")
