"""The regression gate's power and false alarms, and the cost of scheduling many small tasks."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from pottsbench.core import Prediction, set_threads
from pottsbench.evaluate import score
from pottsbench.infer import predict_contacts
from pottsbench.studies.plan import plan
from pottsbench.studies.regression import compare
from pottsbench.studies.runner import run_study
from pottsbench.studies.store import Store
from pottsbench.studies.worker import work
from pottsbench.synth import read_dataset

from .harness import POTTSBENCH, Setting, row, run

_TRIALS = 200
_MANY_TASKS = """
replicates = {replicates}
truths = [{{ kind = "random", length = 30 }}]
conditions = [{{ tree = "star", n = 200, rate = 1 }}]
methods = [{{ method = "mi" }}, {{ method = "omes" }}, {{ method = "mf" }}, {{ method = "gaussian" }}]
"""


def gate() -> None:
    """The stochastic method is plm with seeded noise on its scores; more noise makes it worse."""
    study = run_study("regression", "gate", report=False)
    datasets = [read_dataset(study.folder / folder) for folder in study.table["folder"]]
    exact = [predict_contacts(data.alignment).scores for data in datasets]

    def precisions(noise: float, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        noisy = [own + noise * own.std() * rng.normal(size=own.shape) for own in exact]  # only i < j is scored
        return np.array(
            [
                score(Prediction(own), data.truth).contacts.average_precision
                for own, data in zip(noisy, datasets, strict=True)
            ]
        )

    def mean(noise: float) -> float:
        return np.mean([precisions(noise, seed) for seed in range(10_000, 10_010)])

    def with_results(values: np.ndarray) -> object:
        return replace(study, table=study.table.assign(average_precision=values))

    usual, level = 0.3, mean(0.3)
    worse = brentq(lambda noise: mean(noise) - (level - 0.03), usual, 2, xtol=2e-3)
    row("data sets", len(datasets), "plm", float(mean(0)), "with noise", float(level))
    for name, noise in {"reseeded": usual, "0.03 worse": worse}.items():
        trials = [
            compare(with_results(precisions(noise, 2 * k)), with_results(precisions(usual, 2 * k + 1)))
            for k in range(_TRIALS)
        ]
        row(
            name,
            "mean change",
            float(np.mean([each.differences[0].mean for each in trials])),
            "share failed",
            float(np.mean([not each.passed for each in trials])),
        )


def overhead() -> None:
    """10,000 tasks on one worker, beside a fifth of them called in a plain loop."""
    Path("few.toml").write_text(_MANY_TASKS.format(replicates=400))
    Path("many.toml").write_text(_MANY_TASKS.format(replicates=2000))
    tasks, store = plan("few.toml"), Store(Path("plain").resolve())
    for task in (*tasks.truths, tasks.jobs[0]):
        work(store, 1, task)
    start = time.perf_counter()
    for job in tasks.jobs[1:]:
        work(store, 1, job)
    plain = (time.perf_counter() - start) / 399 * 2000
    start = time.perf_counter()
    set_threads(1)
    run_study("many.toml", "many", workers=1, report=False)
    whole = time.perf_counter() - start
    row("s for 10,000 tasks: in a loop", plain, "as a study", whole, "overhead", whole / plain - 1)
    row("s for the smoke study", run(*POTTSBENCH, "study", "smoke", "-o", "smoke").seconds)


def main(_: Setting) -> None:
    gate()
    overhead()
