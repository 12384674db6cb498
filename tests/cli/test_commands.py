import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from reference import helix_pdb

from pottsbench.core import PROTEIN, Alignment, PottsModel, read_alignment, read_tree, write_alignment, write_model
from pottsbench.synth import sample

SEQUENCE = "MKTAYIWQRQISFVKSHFCRQLEE"


@pytest.fixture
def inputs(cli):
    """A family on a helix, where columns 8 apart are coupled and column 3 is mostly gaps."""
    rng, pairs = np.random.default_rng(1), [(i, i + 8) for i in range(16)]
    fields = 2.5 * np.eye(20)[[PROTEIN.letters.index(letter) for letter in SEQUENCE]]
    model = PottsModel(PROTEIN, fields, pairs, rng.normal(0, 0.9, (16, 20, 20)))
    codes = sample(model, 400, seed=1).alignment.codes.copy()
    codes[:300, 2] = PROTEIN.gap
    write_model(model, "model.npz")
    write_alignment(Alignment(codes, PROTEIN), "family.fasta")
    Path("helix.pdb").write_text(helix_pdb(SEQUENCE))


def test_from_a_family_to_a_score(cli, inputs):
    fitted = json.loads(
        cli("fit family.fasta --structure helix.pdb --cutoff 8 --max-column-gaps 0.5 -o t.npz --seed 1 --json")
    )
    assert fitted["converged"]
    cli("evolve t.npz --tree binary --like family.fasta -n 777 --identity 0.5 -o data --seed 1")
    manifest, alignment = json.loads(Path("data/dataset.json").read_text()), read_alignment("data/alignment.fasta")
    assert list(alignment.names) == read_tree("data/tree.nwk").leaf_names
    assert (len(alignment), alignment.length) == (777, 24)
    assert np.flatnonzero(alignment.gaps.any(axis=0)).tolist() == [2]
    assert json.loads(cli("stats data/alignment.fasta --json")) == manifest["reached"] | {"length": 24}
    for name, checksum in manifest["sha256"].items():
        assert hashlib.sha256(Path("data", name).read_bytes()).hexdigest() == checksum
    assert "4\t12\t1\t1\t5.600\n" in Path("data/contacts.tsv").read_text()

    results = []
    for name in ("p.tsv", "p.mat", "p.rr"):
        cli(f"contacts data/alignment.fasta -o {name}")
        on_truth = json.loads(cli(f"score {name} --truth data --json"))["contacts"]
        on_structure = json.loads(cli(f"score {name} --structure helix.pdb --json"))["contacts"]
        assert on_structure["curve"][:20] == on_truth["curve"][:20]
        assert on_truth["average_precision"] > on_truth["chance"]
        results.append(on_truth["precision"])
    assert results[0] == results[1] == results[2]
    assert "correlation 1," in cli("score t.npz --truth data")


def test_sample_writes_exactly_n_distinct_names(cli, inputs):
    cli("sample model.npz -n 1025 -o s.fasta")
    assert len(set(read_alignment("s.fasta").names)) == 1025


def test_a_data_set_is_repeated_from_its_own_files(cli, inputs):
    first = json.loads(cli("evolve model.npz --tree binary --like family.fasta -o a --json"))
    assert first["reached"]["neff"] == pytest.approx(json.loads(cli("stats family.fasta --json"))["neff"], rel=0.01)
    Path("root.fasta").write_text(f">root\n{first['root']}\n")
    again = cli(
        f"evolve a --tree a/tree.nwk --root root.fasta --rate {first['rate']} --seed {first['seed']} -o b --json"
    )
    assert json.loads(again)["sha256"] == first["sha256"]


def test_run_writes_a_report_that_needs_nothing_else(cli, inputs):
    Path("family.fasta").rename("<b>x.fasta")
    assert "report.html" in cli("run <b>x.fasta --structure helix.pdb -o out --replicates 2 --seed 1")
    page, results = Path("out/report.html").read_text(), json.loads(Path("out/results.json").read_text())
    assert "<b>x" not in page
    assert "&lt;b&gt;x" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert results["truth"]["length"] == 23
    assert results["noise"]["plm"]["contacts"]["sampling"]["mean"] > 0
    roots = {
        name: json.loads(Path(f"out/datasets/{name}/dataset.json").read_text())["root"]
        for name in ("star-1", "binary-1", "star-2")
    }
    assert roots["star-1"] == roots["binary-1"] != roots["star-2"]

    cli("run <b>x.fasta --structure helix.pdb -o out --replicates 1 --seed 1")
    alone = json.loads(Path("out/results.json").read_text())
    assert alone["scores"] == [row for row in results["scores"] if row["replicate"] == 1]
    assert not Path("out/datasets/star-2").exists()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("stats absent.fasta", 1, "absent.fasta: No such file"),
        ("stats helix.pdb", 1, "helix.pdb: "),
        ("stats .", 1, "directory"),
        ("stats family.fasta --threads 0", 2, "threads"),
        ("stats family.fasta --alphabet rna", 1, "not in the alphabet"),
        ("sample family.fasta -n 5 -o out", 1, "family.fasta: "),
        ("sample model.npz -o out", 2, "count"),
        ("sample model.npz -n 5 -o model.npz", 1, "replace an input"),
        ("sample model.npz -n 999999999999 -o out", 1, "GB of memory"),
        ("fit family.fasta -o out", 1, "must end in"),
        ("fit family.fasta --cutoff 8 -o out.npz", 1, "need a --structure"),
        ("fit family.fasta --structure family.fasta -o out.npz", 1, "PDB or mmCIF"),
        ("evolve model.npz --tree bush -o out", 1, "star, binary"),
        ("evolve model.npz --tree star --rate 1 --neff 3 -o out", 1, "--rate and --neff"),
        ("evolve model.npz --tree star --neff 30 -o out", 1, "cannot be reached"),
        ("evolve model.npz --tree star --rate nan -o out", 1, "rate must"),
        ("evolve model.npz --tree star --root family.fasta -o out", 1, "one sequence"),
        ("evolve model.npz --tree star -o helix.pdb", 1, "not a folder"),
        ("contacts family.fasta --method magic -o out.tsv", 1, "plm"),
        ("contacts family.fasta --set tolerance -o out.tsv", 1, "NAME=VALUE"),
        ("score model.npz", 1, "--truth or --structure"),
        ("score family.fasta --truth model.npz", 1, "family.fasta: line 1"),
        ("run family.fasta --structure helix.pdb --min-separation 99 -o out", 1, "99 apart"),
    ],
)
def test_a_failure_is_one_line_and_leaves_nothing(cli, inputs, line, status, message):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert message in cli(line, status)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
