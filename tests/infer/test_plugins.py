import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from reference import helix_pdb

from pottsbench.core import read_prediction, write_alignment
from pottsbench.infer import check_method
from pottsbench.synth import random_truth, sample

GUIDE = Path(__file__).parents[2] / "docs/plugins.md"
FAULTY = """
import os, time
import numpy as np
def raises(alignment): return 1 / 0
def crashes(alignment): os.abort()
def exits(alignment): os._exit(0)
def hangs(alignment): time.sleep(60)
def nan(alignment): return np.full((alignment.length,) * 2, np.nan)
def small(alignment): return np.ones((2, 2))
def nothing(alignment): pass
"""


@pytest.fixture
def files(cli):
    alignment = sample(random_truth(20, strength=1, seed=1), 300, seed=1).alignment
    write_alignment(alignment, "rows.fasta")
    Path("helix.pdb").write_text(helix_pdb(alignment.rows()[0]))
    Path("faulty.py").write_text(FAULTY)
    Path("mine.py").write_text(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])


def test_the_guides_plug_in_works(cli, files):
    assert cli("methods --check mine.py:covariance").count("ok:") == 6
    scores = []
    for setting in ("power=1", "power=2"):
        cli(f"contacts rows.fasta --method mine.py:covariance --set {setting} -o p.mat")
        scores.append(read_prediction("p.mat").scores)
    assert not np.allclose(*scores)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("raises", "ZeroDivisionError"),
        ("crashes", "SIGABRT"),
        ("exits", "without a result"),
        ("hangs", "time limit"),
        ("nan", "NaN"),
        ("small", "shape"),
        ("nothing", "shape"),
        ("absent", "no function"),
    ],
)
def test_a_faulty_plug_in_is_named(cli, files, name, cause):
    message = cli(
        f"contacts rows.fasta --method faulty.py:{name} --time-limit {1 if name == 'hangs' else 60} -o p.tsv", 1
    )
    assert name in message
    assert cause in message
    assert not Path("p.tsv").exists()


def test_a_faulty_plug_in_takes_no_other_method_down(cli, files):
    assert "crashes failed" in cli(
        "run rows.fasta --structure helix.pdb --method faulty.py:crashes --method mi --replicates 1 -o out", 1
    )
    assert json.loads(Path("out/results.json").read_text())["methods"] == ["mi"]


def test_an_external_program_gives_what_it_gives_alone(cli, files):
    arguments = "contacts {alignment}.aln --method mi --correction none -o {output}.tsv"
    program = f"{shlex.quote(sys.executable)} -m pottsbench.cli {arguments}"
    cli(["contacts", "rows.fasta", "--method", program, "-o", "outside.mat"])
    cli("contacts rows.fasta --method mi -o inside.mat")
    assert np.allclose(read_prediction("outside.mat").scores, read_prediction("inside.mat").scores, atol=1e-6)
    assert "wrote nothing" in cli(
        ["contacts", "rows.fasta", "--method", "echo {alignment} > {output}", "-o", "p.tsv"], 1
    )


def test_the_contract_catches_unseeded_and_useless_methods():
    def guess(alignment):
        noise = np.random.default_rng().random((alignment.length,) * 2)
        return noise + noise.T + 10 * (np.eye(alignment.length, k=1) + np.eye(alignment.length, k=-1))

    with pytest.raises(AssertionError, match=r"guess fails.*same seed.*beats chance"):
        check_method(guess)


def test_methods_lists_parameters(cli):
    assert json.loads(cli("methods --json"))["method"]["mf"]["parameters"]["pseudocount"] == "0.5"
