"""Timing, finding peers, and printing rows."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pottsbench.core import Alignment, Structure, Truth, read_alignment, read_structure, read_truth, write_model
from pottsbench.synth import fitted_truth

POTTSBENCH = [sys.executable, "-m", "pottsbench.cli"]
DRIVERS = Path(__file__).resolve().parent / "drivers"


@dataclass(frozen=True)
class Setting:
    data: Path
    truths: Path

    def families(self) -> list[tuple[str, int, int]]:
        """Name, N and L of each PSICOV family."""
        lines = (self.data / "psicov/families.tsv").read_text().splitlines()[1:]
        return [(name, int(rows), int(length)) for name, rows, length, _ in map(str.split, lines)]

    def family(self, name: str) -> Alignment:
        return read_alignment(self.data / f"psicov/{name}.aln.gz")

    def structure(self, name: str) -> Structure:
        return read_structure(self.data / f"psicov/{name}.pdb.gz")

    def truth(self, name: str) -> Truth:
        """Fitted as `pottsbench run` fits it."""
        if not (file := self.truths / f"{name}.npz").exists():
            write_model(fitted_truth(self.family(name).filter_gaps(), self.structure(name), seed=1), file)
        return read_truth(file)


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def peer(variable: str, program: str = "") -> list[str] | None:
    """The command in the environment variable, or else the program if it is on the path."""
    command = os.environ.get(variable) or shutil.which(program)
    if not command:
        print(f"({variable} is not set, so that peer is left out)")
    return shlex.split(command) if command else None


def run(*command: object) -> Usage:
    """Run a whole command, with its libraries held to one thread."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    measured = [sys.executable, "-S", DRIVERS / "measure.py", *command]
    done = subprocess.run(
        list(map(str, measured)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}")
    output, elapsed, megabytes = done.stdout.rstrip().rsplit("\n", 2)
    return Usage(float(elapsed), float(megabytes), output)


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of some runs, so that compiling and other load do not count."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
