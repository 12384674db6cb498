"""How long Ctrl-C takes to stop each long job, at three moments, and whether it leaves anything behind."""

import shlex
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from pottsbench import core, synth

from .harness import POTTSBENCH, Setting, row


def delay(line: str, after: float) -> float | None:
    """None if the job had ended before."""
    with subprocess.Popen([*POTTSBENCH, *shlex.split(line)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
        with suppress(subprocess.TimeoutExpired):
            assert job.wait(after) == 0, job.stderr.read()
            return None
        start = time.perf_counter()
        job.send_signal(signal.SIGINT)
        message = job.communicate()[1]
        assert job.returncode == 130, message
    return time.perf_counter() - start


def main(setting: Setting) -> None:
    family, large = (setting.data / f"psicov/{name}.aln.gz" for name in ("1gzcA", "1pkoA"))
    core.write_model(setting.truth("1pkoA"), "truth.npz")
    core.write_model(synth.lattice_truth(seed=1), "lattice.npz")
    core.write_alignment(synth.sample(synth.random_truth(500, seed=1), 2000, seed=1).alignment, "long.fasta")
    row("job", "longest wait, s", "files left")
    for name, line in {
        "evolve": "evolve truth.npz --tree yule -n 2000000 --rate 3",
        "twin": f"evolve truth.npz --tree family --like {large}",
        "sample": "sample truth.npz -n 1000000 --sweeps 100",
        "lattice": "sample lattice.npz -n 100000",
        "plm": f"contacts {large} --set tolerance=0",
        "bm": f"contacts {family} --method bm",
        "ace": f"contacts {family} --method ace",
        "mf": "contacts long.fasta --method mf",
        "graphical lasso": f"contacts {family} --method gaussian --set l1=0.001",
        "run": f"run {family} --structure {setting.data}/psicov/1gzcA.pdb.gz",
        "study": "study lattice",
    }.items():
        folder = Path(name.replace(" ", "-"))
        output = folder / ("out.tsv" if line.startswith("contacts") else "out")
        delays = [delay(f"{line} -o {output}", after) for after in (2, 4, 7)]
        if waits := [each for each in delays if each is not None]:
            whole = name == "study" or None in delays
            left = [file for file in folder.rglob("*") if file.is_file() and (not whole or ".partial" in str(file))]
            row(name, max(waits), len(left))
