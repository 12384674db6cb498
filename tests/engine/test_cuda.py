import json
import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from reference import random_model

from pottsbench.core import write_model

TESTS = Path(__file__).parents[1]


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": str(TESTS)} | environment,
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_simulator_gives_the_cpus_results():
    done = python(TESTS / "engine/gpu_checks.py", "same_as_the_cpu", NUMBA_ENABLE_CUDASIM="1")
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Warning" not in done.stderr


@pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the extra `cuda`")
def test_every_kernel_compiles_for_two_generations_of_card():
    done = python(TESTS / "engine/gpu_checks.py", "every_kernel_compiles")
    assert done.returncode == 0, done.stderr[-3000:]


def test_the_command_records_its_device_and_never_falls_back(cli):
    write_model(random_model(5, 4), "m.npz")
    command = shlex.split("-m pottsbench.cli evolve m.npz --tree binary -n 8 --device cuda -o data")
    refused = python(*command, CUDA_VISIBLE_DEVICES="")
    assert (refused.returncode, len(refused.stderr.splitlines())) == (1, 1)
    assert "the device cuda needs" in refused.stderr
    assert python(*command, NUMBA_ENABLE_CUDASIM="1").returncode == 0
    assert json.loads(Path("data/dataset.json").read_text())["device"] == "cuda"
    assert "made on the device cuda" in cli("verify data")
