"""Where a study's tasks run: in local processes, or on a Dask cluster.

Each yields every task with its result, or with None if the task killed the process that ran it.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

from ..core import PottsbenchError
from ..engine.threads import library_threads


class Executor(Protocol):
    def __call__(self, work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[tuple[Any, Any]]: ...


def _die_with(parent: int) -> None:
    """A killed study must leave no worker writing to its folder."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_processes(workers: int, threads: int) -> Iterator[Executor]:
    """They talk through pipes, and open no port. Each has a pool to itself, so that a crash ends one task only."""
    from loky import ProcessPoolExecutor

    def new_pool() -> Any:
        return ProcessPoolExecutor(1, initializer=_die_with, initargs=(os.getpid(),), env=library_threads(threads))

    pools = [new_pool() for _ in range(workers)]

    def execute(work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        waiting, idle, running = deque(tasks), list(range(workers)), {}
        while waiting or running:
            while waiting and idle:
                task, lane = waiting.popleft(), idle.pop()
                running[pools[lane].submit(work, task)] = task, lane
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, lane = running.pop(future)
                idle.append(lane)
                if died := isinstance(future.exception(), BrokenExecutor):
                    pools[lane] = new_pool()
                yield task, None if died else future.result()

    try:
        yield execute
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


@contextmanager
def dask_cluster(address: str | None, slurm: dict[str, Any]) -> Iterator[Executor]:
    """The scheduler at `address`, or else a new one on SLURM. Workers must see the same files."""
    try:
        import distributed
    except ImportError:
        raise PottsbenchError("a cluster needs Dask: install pottsbench with the extra `cluster`") from None

    with ExitStack() as stack:
        client = stack.enter_context(
            distributed.Client(address or stack.enter_context(slurm_cluster(slurm)), set_as_default=False)
        )

        def execute(work: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
            # Wrapped, or Dask would look inside each task for others to run.
            futures = {client.submit(_Call(work, task), pure=False): task for task in tasks}
            for future in distributed.as_completed(futures, loop=client.loop):
                yield (
                    futures.pop(future),
                    None if isinstance(future.exception(), distributed.KilledWorker) else future.result(),
                )

        yield execute


class _Call:
    def __init__(self, work: Callable[[Any], Any], task: Any) -> None:
        self._work, self._task = work, task

    def __call__(self) -> Any:
        return self._work(self._task)


def slurm_cluster(settings: dict[str, Any]) -> Any:
    """`jobs` of dask-jobqueue's `SLURMCluster`, which takes the other settings, with one process for each core."""
    from dask_jobqueue import SLURMCluster  # pyright: ignore[reportPrivateImportUsage]

    options = {"processes": settings.get("cores"), **settings}
    jobs = options.pop("jobs", 1)
    options["scheduler_options"] = {"dashboard_address": "127.0.0.1:0", **options.get("scheduler_options", {})}
    try:
        cluster = SLURMCluster(**options)
    except (TypeError, ValueError, RuntimeError) as error:
        raise PottsbenchError(f"slurm: {error}") from error
    cluster.scale(jobs=jobs)
    return cluster
