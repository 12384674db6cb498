"""The thread pool that kernels run on.

Kernels release the GIL and get pieces of work whose results do not depend on who runs them. Unlike Numba's
own threading, this survives `fork`, and Ctrl-C is noticed between two pieces.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_requested: int | None = None


def set_threads(count: int | None) -> None:
    """Use `count` threads from now on; None means every core this process may use."""
    global _requested
    if count is not None and count < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    _requested = count


def thread_count() -> int:
    if _requested is not None:
        return _requested
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def library_threads(count: int) -> dict[str, str]:
    """The environment variables that hold a new process's numerical libraries to `count` threads."""
    return dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(count))


@cache
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix="pottsbench")


def in_parallel(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> Iterator[Result]:
    """Yield `work(piece)` for each piece, in order."""
    pieces = list(pieces)
    if len(pieces) < 2 or thread_count() == 1:
        return map(work, pieces)
    return _pool(thread_count(), os.getpid()).map(work, pieces)


def for_each(work: Callable[[Piece], object], pieces: Iterable[Piece]) -> None:
    for _ in in_parallel(work, pieces):
        pass


def slices(total: int, size: int) -> list[slice]:
    """Cut range(total) into runs of `size`, the same at any thread count."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def shares(total: int, smallest: int, largest: int, multiple: int = 1) -> list[slice]:
    """Cut range(total) into even runs of at most about `largest`, for all threads if each gets `smallest`."""
    threads = max(1, min(thread_count(), total // smallest))
    count = threads * max(1, -(-total // (largest * threads)))
    return slices(total, multiple * max(1, -(-total // (count * multiple))))
