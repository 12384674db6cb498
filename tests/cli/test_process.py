"""The command as a process: interrupted, on its first run, and with nowhere to write."""

import os
import signal
import subprocess
import sys
import time

import pytest
from reference import random_model

from pottsbench.core import PROTEIN, read_alignment, write_model

COMMAND = [sys.executable, "-m", "pottsbench.cli"]


@pytest.fixture
def folder(tmp_path):
    write_model(random_model(30, 20, strength=0.1, alphabet=PROTEIN), tmp_path / "model.npz")
    (tmp_path / "rows.fasta").write_text(">a\nACDE\n>b\nACDF\n")
    return tmp_path


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_job_leaves_nothing(folder, stop):
    line = "evolve model.npz --tree star -n 2000 --replicates 100000 -o out"
    with subprocess.Popen([*COMMAND, *line.split()], cwd=folder, stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None and not any(folder.glob(".partial-*/replicate-2")):
            time.sleep(0.05)
        job.send_signal(stop)
        assert job.communicate(timeout=60)[1].endswith("pottsbench: interrupted\n")
    assert job.returncode == 130
    assert sorted(file.name for file in folder.iterdir()) == ["model.npz", "rows.fasta"]


def stats(folder, **environment):
    arguments = {"cwd": folder, "env": os.environ | environment, "capture_output": True, "text": True}
    return subprocess.run([*COMMAND, "stats", "rows.fasta"], check=True, **arguments)


def test_only_the_first_run_compiles_and_it_says_so(folder):
    first, second = (stats(folder, NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2))
    assert "Compiling" in first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    below_a_file = str(folder / "model.npz" / "cache")
    done = stats(folder, NUMBA_CACHE_DIR=below_a_file, XDG_CACHE_HOME=below_a_file, HOME=below_a_file)
    assert done.stdout.split()[:2] == ["n", str(len(read_alignment(folder / "rows.fasta")))]
