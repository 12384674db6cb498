"""Running a study: only what its folder does not hold yet."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ..core import progress
from ..core.errors import memory_limit, require_at_least, require_memory
from ..core.io.files import PathLike
from ..engine.threads import thread_count
from .executors import Executor, dask_cluster, local_processes
from .plan import Job, Plan, plan
from .results import Study
from .spec import MethodEntry
from .store import Store
from .worker import Failures, work

_logger = logging.getLogger(__name__)

_DIED = "its worker died, from a crash or from a lack of memory"


def run_study(
    spec: PathLike,
    output: PathLike,
    *,
    parameters: Mapping[str, str] | None = None,
    methods: Sequence[MethodEntry] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    slurm: bool = False,
    report: bool = True,
) -> Study:
    """Run a spec's missing and failed tasks, then write `results.csv` and the report.

    spec: a file, or the name of a shipped one. methods: in place of the spec's own.
    workers: local processes, which share the threads; by default one for each, as far as memory allows.
    scheduler: the address of a Dask scheduler. slurm: start one by the spec's `[slurm]` table instead.
    """
    tasks, store = plan(spec, parameters, methods), Store(Path(output).resolve())
    if scheduler or slurm:
        executor, threads = dask_cluster(scheduler, tasks.spec.slurm), 1
    else:
        require_memory(tasks.bytes_per_worker, "the study's largest task")
        workers = (
            int(min(thread_count(), len(tasks.jobs), memory_limit() / tasks.bytes_per_worker))
            if workers is None
            else workers
        )
        require_at_least("the number of workers", workers, 1)
        threads = max(1, thread_count() // workers)
        executor = local_processes(workers, threads)
    with store.locked():
        _write_index(store, tasks, {})
        jobs = [
            Job(job.data, due)
            for job in tasks.jobs
            if (due := [each for each in job.scores if not store.result(each.key)])
        ]
        _logger.info("%d of %d fits are to run.", sum(len(job.scores) for job in jobs), tasks.summary()["fits"])
        if jobs:
            with executor as execute:
                _write_index(store, tasks, _run(store, jobs, execute, threads))
        study = Study.load(store.folder)
        study.write_table()
        if report:
            from .report import write_report

            write_report(study)
    return study


def _run(store: Store, jobs: list[Job], execute: Executor, threads: int) -> Failures:
    task, failures = partial(work, store, threads), Failures()
    needed = {job.data.truth.key: job.data.truth for job in jobs if job.data.truth}
    truths = [truth for key, truth in needed.items() if not store.truth(key).exists()]
    with progress.task("Making truths", len(truths)) as advance:
        for truth, failed in execute(task, truths):
            failures |= {truth.key: _DIED} if failed is None else failed
            advance(1)
    ready = []
    for job in jobs:
        if job.data.truth and job.data.truth.key in failures:
            failures |= dict.fromkeys(
                (each.key for each in job.scores), f"its truth failed: {failures[job.data.truth.key]}"
            )
        else:
            ready.append(job)
    with progress.task("Running methods", len(ready)) as advance:
        while ready:
            again = []
            for job, failed in execute(task, ready):
                unfinished = [each for each in job.scores if not store.result(each.key)] if failed is None else []
                if len(job.scores) > 1 and unfinished:  # alone, each shows whether it was to blame
                    again += [Job(job.data, [each]) for each in unfinished]
                else:
                    failures |= failed or dict.fromkeys((each.key for each in unfinished), _DIED)
                advance(1)
            ready = again
    return failures


def _write_index(store: Store, tasks: Plan, failures: Failures) -> None:
    datasets = [
        {
            "dataset": job.data.name,
            **job.data.labels,
            "folder": job.data.folder or store.dataset(job.data.key).relative_to(store.folder).as_posix(),
            "methods": {each.name: each.key for each in job.scores},
        }
        for job in tasks.jobs
    ]
    store.write_index(spec=tasks.spec.model_dump(mode="json", exclude_none=True), datasets=datasets, failures=failures)
