import shlex
from pathlib import Path

import numpy as np
import pytest
from reference import helix_pdb, random_model

from pottsbench.core import (
    PROTEIN,
    Alignment,
    describe,
    read_alignment,
    read_model,
    read_prediction,
    read_tree,
    write_alignment,
    write_model,
)
from pottsbench.synth import Neff, evolve, random_truth, yule_tree

COMMON = "--aln-format psicov --max-gap-seq 75 --max-gap-pos 50"
PCD = (
    "--ofn-cd --persistent --nr-markov-chains 500 --gibbs_steps 1 --alpha0 0 --decay-start 0.1 --decay-rate 5e-6 "
    "--decay-type sig --maxit 5000 --epsilon 1e-8"
)


@pytest.fixture
def files(cli):
    data = evolve(random_truth(24, seed=1), yule_tree(400, seed=1), diversity=Neff(3.5), seed=1)
    codes = data.alignment.codes.copy()
    codes[:300, 4], codes[:40, 7] = PROTEIN.gap, PROTEIN.gap
    write_alignment(Alignment(codes, PROTEIN), "F.aln")
    Path("F.pdb").write_text(helix_pdb(data.alignment.rows()[0]))


def test_the_papers_six_command_lines(cli, files):
    for line in (
        f"ccmpred {COMMON} --ofn-pll --maxit 5000 --wt-simple --v-center --pc-uniform "
        "-m pll.mat --apc pll.apc.mat --entropy-correction pll.ec.mat F.aln",
        f"ccmpred {COMMON} {PCD} -m pcd.mat --apc pcd.apc.mat -b pcd.braw.gz F.aln",
        f"ccmpred {COMMON} {PCD} --pdb-file F.pdb --contact-threshold 12 -b truth.braw.gz F.aln",
        f"ccmgen {COMMON} --mcmc-sampling --mcmc-sample-random-gapped --mcmc-burn-in 500 --num-sequences 1024 "
        "--alnfile F.aln pcd.braw.gz sample.aln",
        f"ccmgen {COMMON} --tree-star --mutation-rate-neff --seq0-mrf 10 --alnfile F.aln truth.braw.gz star.aln",
        f"ccmgen {COMMON} --tree-binary --mutation-rate-neff --seq0-mrf 10 --alnfile F.aln truth.braw.gz binary.aln",
    ):
        cli([*shlex.split(line), "--seed", "1"])
    cli("contacts F.aln --max-column-gaps 0.5 -o ours.mat")
    assert np.allclose(read_prediction("pll.apc.mat").scores, read_prediction("ours.mat").scores)
    assert read_model("truth.braw.gz").numbering.columns.tolist() == [k for k in range(24) if k != 4]
    sampled = read_alignment("sample.aln")
    assert len(sampled) == 1024
    assert sampled.gaps.mean(axis=0)[[4, 7]] == pytest.approx([1, 0.1], abs=0.03)
    for name in ("star.aln", "binary.aln"):
        assert describe(read_alignment(name))["neff"] == pytest.approx(
            describe(read_alignment("F.aln").filter_gaps())["neff_ccmgen"], rel=0.01
        )


def test_the_mutation_rate_counts_updates_and_short_branches_count(cli):
    """With no fields or couplings, a site that has had an update is uniform."""
    write_model(type(random_model(1, 2))(PROTEIN, np.zeros((50, 20))), "flat.braw")
    Path("root.fasta").write_text(">root\n" + "A" * 50)
    for tree in ("star", "binary"):
        cli(f"ccmgen --tree-{tree} --mutation-rate 0.13 --seq0-file root.fasta --seed 1 flat.braw {tree}.fasta")
        assert (read_alignment(f"{tree}.fasta").codes != 0).mean() == pytest.approx(
            0.95 * (1 - np.exp(-0.13)), rel=0.05 if tree == "star" else 0.3
        )


def test_trees_that_ccmgen_refuses(cli):
    write_model(random_model(10, 20, alphabet=PROTEIN, strength=0.1), "m.braw")
    Path("t.nwk").write_text("(((a:1,'b c':0)0.9:1,d:2,e:1)inner:1);")
    cli("ccmgen --tree-newick t.nwk --mutation-rate 1 m.braw out.fasta")
    assert list(read_alignment("out.fasta").names) == read_tree("t.nwk").leaf_names
    assert "4 leaves" in cli("ccmgen --tree-newick t.nwk --num-sequences 9 --mutation-rate 1 m.braw out.fasta", 1)
    assert "No such file" in cli("ccmgen --tree-star --mutation-rate 1 absent.braw out.fasta", 1)
    assert "--mutation-rate" in cli("ccmgen --tree-star m.braw out.fasta", 2)


def test_local_scores_and_stored_models(cli, files):
    cli("ccmpred F.aln --compute-mi --compute-omes -m s.mat --apc a.mat")
    assert {file.name for file in Path().glob("*.mat")} == {"s.mi.mat", "s.omes.mat", "a.mi.mat", "a.omes.mat"}
    cli("ccmpred F.aln --wt-uniform --v-zero -m first.mat -b m.braw")
    cli("ccmpred F.aln -i m.braw --do-not-optimize -m again.mat")
    assert np.allclose(read_prediction("first.mat").scores, read_prediction("again.mat").scores, atol=1e-5)


def test_an_rna_run_with_a_contact_list_and_a_query(cli):
    rows = evolve(random_truth(20, alphabet="rna", seed=1), yule_tree(200, seed=1), seed=1).alignment.rows()
    write_alignment(Alignment.from_rows(["-" + rows[0][1:], *rows[1:]]), "rna.sto")
    Path("contacts.csv").write_text("i,j\n2,12\n3,19\n1,9\n")
    cli("run rna.sto --structure contacts.csv --query first --replicates 1 -o out --seed 1")
    assert Path("out/datasets/star-1/contacts.tsv").read_text().splitlines()[1:] == ["2\t12\t1\t1\t", "3\t19\t1\t1\t"]


def test_convert_and_a_job_too_large(cli):
    write_model(random_model(4, 21, alphabet=PROTEIN.with_gap_state()), "m.dat")
    cli("convert m.dat m.params --drop-gap-state")
    assert read_model("m.params").alphabet == PROTEIN
    assert "must end in" in cli("convert m.dat m.xyz", 1)
    write_alignment(Alignment(np.random.default_rng(1).integers(20, size=(2, 19_000)), PROTEIN), "long.fasta")
    assert "L = 19000" in cli("contacts long.fasta -o p.tsv", 1)
