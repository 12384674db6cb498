import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pottsbench.core import chains_of, read_alignment, read_model, write_alignment
from pottsbench.studies.metrics import METRICS
from pottsbench.studies.results import Study


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines(), delimiter="\t"))


@pytest.fixture
def inputs(cli):
    cli("truth random --length 16 --strength 0.5 -o t.npz --seed 1")
    cli("sample t.npz -n 1500 -o rows.fasta --seed 1")
    cli("fit rows.fasta --method plm -o m.npz")


def test_energies_keep_names_as_text_and_are_scored(cli, inputs):
    rows = read_alignment("rows.fasta")
    write_alignment(replace(rows, names=["=cmd() x", *rows.names[1:]]), "named.fasta")
    true = read_model("t.npz").energies(rows.codes)
    Path("fitness.csv").write_text("name,fitness\n" + "".join(f"seq{k + 1},{-true[k]}\n" for k in range(1, 900)))
    figures = json.loads(cli("energy m.npz named.fasta --truth t.npz --measured fitness.csv -o e.tsv --json"))
    assert (figures["against_truth"]["n"], figures["against_measured"]["n"]) == (1500, 899)
    assert min(figures[name]["spearman"] for name in ("against_truth", "against_measured")) > 0.7
    assert table("e.tsv")[0]["name"] == "'=cmd() x"
    assert [float(row["true_energy"]) for row in table("e.tsv")] == pytest.approx(true)
    Path("short.fasta").write_text(">a\nACD\n")
    assert "short.fasta: the sequences have 3 columns, but the model has 16" in cli(
        "energy m.npz short.fasta -o e.tsv", 1
    )


def test_mutations_with_a_list_a_truth_and_a_heat_map(cli, inputs):
    figures = json.loads(cli("mutations m.npz --sequence rows.fasta --truth t.npz -o all.tsv --plot map.svg --json"))
    assert figures["delta_energy_against_truth"]["spearman"] > 0.7
    singles = table("all.tsv")
    assert len(singles) == 16 * 19
    assert "Change in energy" in Path("map.svg").read_text()
    Path("list.txt").write_text(f"{singles[0]['mutant']}:{singles[-1]['mutant']}\n")
    cli("mutations m.npz --sequence rows.fasta --mutants list.txt -o some.tsv")
    (double,), additive = table("some.tsv"), float(singles[0]["delta_energy"]) + float(singles[-1]["delta_energy"])
    assert float(double["delta_energy"]) - float(double["epistasis"]) == pytest.approx(additive, abs=1e-5)
    assert ".svg, .pdf or .png" in cli("mutations m.npz --sequence rows.fasta -o new.tsv --plot map.doc", 1)
    assert not Path("new.tsv").exists()


def test_check_model_writes_its_report(cli, inputs):
    results = json.loads(cli("check-model m.npz rows.fasta --truth t.npz -n 3000 -o check --seed 1 --json"))
    assert results == json.loads(Path("check/check.json").read_text())
    assert len(read_alignment("check/samples.fasta")) == 3000
    assert Path("check/report.html").read_text().count("<figure>") == 4
    assert results["thermodynamics"] == json.loads(cli("entropy m.npz --truth t.npz --seed 1 --json"))
    assert "only a lattice protein" in cli("design m.npz --truth t.npz", 1)


def test_two_proteins_from_their_truth_to_their_pairing(cli, inputs):
    cli("truth complex t.npz t.npz --interface-pairs 40 --interface-strength 0.7 -o both.npz --seed 1")
    cli("evolve both.npz --tree star -n 1200 --rate 8 -o data --seed 1")
    assert json.loads(cli("interface data/alignment.fasta --truth data -o i.tsv --json"))["precision"]["top_10"] > 0.8
    assert len(table("i.tsv")) == 16 * 16
    figures = json.loads(
        cli("pair data/alignment.fasta --split 16 --random-species 2 --rounds 5 -o p.tsv --seed 1 --json")
    )
    assert figures["correct"] > 0.8 > figures["chance"] == 0.5

    joined = read_alignment("data/alignment.fasta")
    for letter, chain in zip("ab", chains_of(joined, 16), strict=True):
        write_alignment(replace(chain, names=[f"{letter}{k}|s{k // 3} note" for k in range(1200)]), f"{letter}.fasta")
    Path("known.csv").write_text("".join(f"a{k}|s{k // 3},b{k}|s{k // 3}\n" for k in range(600)))
    assert "with `pair`" in cli("join a.fasta b.fasta -o j.fasta", 1)
    cli("pair a.fasta b.fasta --known known.csv --rounds 3 --method mf --joined j.fasta -o p.tsv")
    assert np.mean([row["first"][1:] == row["second"][1:] for row in table("p.tsv")[600:]]) > 0.8
    assert (read_alignment("j.fasta").codes == joined.codes).all(axis=1).mean() > 0.9


def test_a_study_can_ask_for_every_metric(cli):
    Path("spec.toml").write_text(f"""
        metrics = {json.dumps(list(METRICS))}
        truths = [
            {{ kind = "complex", length = 16, interface_strength = 0.7 }},
            {{ kind = "lattice", competitors = 30, beta = 20 }},
        ]
        conditions = [{{ tree = "independent", n = 1000 }}]
        methods = [{{ method = "plm" }}, {{ method = "mi" }}]
    """)
    cli("study spec.toml -o out")
    plm, mi = (Study.load("out").table.query(f"method == '{name}'") for name in ("plm", "mi"))
    assert plm[list(METRICS)].notna().any().all()
    assert plm["pairing_accuracy"].max() > 0.3
    assert mi["kl_per_site"].isna().all()
    report = Path("out/report.md").read_text()
    assert all(f"## {metric.section}" in report for metric in METRICS.values() if metric.section)
