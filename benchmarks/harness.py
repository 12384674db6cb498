"""Timing, finding peers, and printing rows."""

import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from pottsbench.core import (
    Alignment,
    Numbering,
    PottsModel,
    Structure,
    Truth,
    read_alignment,
    read_structure,
    read_truth,
    write_model,
)
from pottsbench.engine.threads import library_threads
from pottsbench.synth import fitted_truth

POTTSBENCH = [sys.executable, "-m", "pottsbench.cli"]
DRIVERS = Path(__file__).resolve().parent / "drivers"
HASWELL = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}

Result = TypeVar("Result")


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

    def masked_model(self, name: str) -> PottsModel:
        """Without the dropped columns, which a peer would spend time on."""
        model = self.truth(name).potts
        return model.renumbered(Numbering.plain(model.length))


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


def beside(python: list[str], program: str) -> Path:
    """A program of that Python's environment."""
    return Path(python[-1]).with_name(program)


def run(*command: object, **environment: str) -> Usage:
    """Run a whole command, with its libraries held to one thread."""
    done = subprocess.run(
        list(map(str, [sys.executable, "-S", DRIVERS / "measure.py", *command])),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | library_threads(1) | environment,
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}")
    output, elapsed, megabytes = done.stdout.rstrip().rsplit("\n", 2)
    return Usage(float(elapsed), float(megabytes), output)


def ours(line: str, **environment: str) -> Usage:
    return run(*POTTSBENCH, *shlex.split(line), **environment)


def in_turn(entrants: dict[str, Callable[[], Result]], rounds: int = 3) -> dict[str, list[Result]]:
    """Each one's results. They take turns, so that a slow spell of the machine falls on all alike."""
    results = [{name: entrant() for name, entrant in entrants.items()} for _ in range(rounds)]
    return {name: [own[name] for own in results] for name in entrants}


def race(line: str, peers: dict[str, Callable[[], Usage]], rounds: int = 3) -> dict[str, Usage]:
    """Median runs: of our command on one thread three times, as `ours` and `haswell`; of the peers `rounds` times."""
    own = {"ours": partial(ours, f"{line} --threads 1"), "haswell": partial(ours, f"{line} --threads 1", **HASWELL)}
    in_turn(own, 1)  # compiles
    runs = in_turn(own | peers, rounds)
    for name, more in in_turn(own, 3 - rounds).items():
        runs[name] += more
    return {name: statistics.median_low(each) for name, each in runs.items()}


def ratios(usages: dict[str, Usage], peer_name: str) -> str:
    theirs = usages[peer_name].seconds
    return f"{theirs:.3g} s: {theirs / usages['ours'].seconds:.1f}× ({theirs / usages['haswell'].seconds:.1f}×)"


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
