import json
from pathlib import Path

from pottsbench.core import read_alignment, read_tree, read_truth


def test_a_lattice_truth_works_like_any_other(cli):
    cli("truth lattice --native 100 --competitors 100 --beta 50 --seed 1 -o lattice.npz")
    cli(
        "evolve lattice.npz --tree yule -n 300 --rate 3 --sweeps 20 --ancestors -o data --seed 1"
        " --format a3m --format stockholm"
    )
    assert "same bytes" in cli("verify data")
    rows = [read_alignment(f"data/alignment.{ending}").rows() for ending in ("fasta", "a3m", "sto")]
    assert rows[0] == rows[1] == rows[2]
    assert set(read_alignment("data/ancestors.fasta").names) < set(read_tree("data/tree.nwk").labels)
    cli("contacts data/alignment.fasta -o p.tsv")
    figures = json.loads(cli("score p.tsv --truth data --json"))
    assert (figures["contacts"]["true_pairs"], figures["chance_among_possible"], figures["coupled"]) == (
        28,
        28 / 156,
        None,
    )
    assert "--potts" in cli("truth derive lattice.npz --mask -o masked.npz", 1)
    cli("truth lattice --native 100 --competitors 100 --beta 50 --seed 1 --potts --masked -o potts.npz")
    assert (read_truth("potts.npz").coupled() == read_truth("lattice.npz").contacts.touching).all()


def test_random_truths_and_their_variants(cli):
    cli("truth random --length 20 --alphabet rna --seed 1 -o t.npz")
    cli("truth derive t.npz --null --permute-columns -o null.npz")
    assert not read_truth("null.npz").coupled().any()
    cli("evolve t.npz --tree coalescent -n 40 --replicates 2 -o sets")
    cli("evolve null.npz --tree family --like sets/replicate-2/alignment.fasta --copy-gaps -o twin")
    assert cli("verify .").count("same bytes") == 3


def test_the_demo_needs_no_input(cli):
    assert cli("demo --replicates 2").endswith("report.html\n")
    assert (
        json.loads(Path("pottsbench-demo/results.json").read_text())["noise"]["plm"]["contacts"]["entropic"]["mean"] > 0
    )
