"""One seed, the same bytes, whichever processor the kernels are compiled for."""

import os
import platform
import subprocess
import sys

import pytest
from reference import random_model

from pottsbench.core import PROTEIN, write_model


def run(folder, name, threads, **environment):
    for command in (
        f"evolve model.npz --tree binary -n 300 --neff 4 -o {name}",
        f"sample model.npz -n 300 -o {name}/sample.fasta",
    ):
        arguments = [sys.executable, "-m", "pottsbench.cli", *command.split(), "--seed=7", f"--threads={threads}"]
        subprocess.run(arguments, cwd=folder, env=os.environ | environment, check=True, capture_output=True)
    return {file.name: file.read_bytes() for file in (folder / name).iterdir()}


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("portability")
    write_model(random_model(30, 20, strength=0.3, density=0.4, alphabet=PROTEIN), folder / "model.npz")
    return folder, run(folder, "native", 1)


def test_two_threads(native):
    assert run(native[0], "threads", 2) == native[1]


@pytest.mark.parametrize("processor", ["generic", "haswell"])
def test_other_processors(native, processor):
    if processor == "haswell" and platform.machine() not in ("x86_64", "AMD64"):
        pytest.skip("needs an x86 processor")
    assert run(native[0], processor, 2, NUMBA_CPU_NAME=processor, NUMBA_CPU_FEATURES="") == native[1]
