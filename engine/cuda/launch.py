"""How GPU kernels are compiled and started, and how much of the card a batch may take."""

import warnings
from collections.abc import Callable
from typing import Any

import numba.cuda
import numpy as np
from numba.core import config

from ..threads import slices

cuda: Any = numba.cuda
IS_SIMULATED = bool(getattr(config, "ENABLE_CUDASIM", False))
THREADS = 4 if IS_SIMULATED else 128  # in a block; the simulator starts a Python thread for each
SMALL_BATCH = 2**20


def gpu_kernel(function: Callable[..., None]) -> Any:
    return cuda.jit(function)


def on_gpu(function: Any) -> Any:
    """A helper of GPU kernels, which may be one that the CPU compiles too."""
    return cuda.jit(device=True, inline="always")(getattr(function, "py_func", function))


def launch(kernel: Any, threads: int, *arguments: Any) -> None:
    """Start at least that many threads, without waiting for them."""
    if threads:
        with warnings.catch_warnings():
            # Small launches are meant, and so is the overflow of random states, which the simulator notices.
            warnings.filterwarnings("ignore", "Grid size|overflow encountered")
            kernel[-(-threads // THREADS), THREADS](*arguments)


def upload(array: Any) -> Any:
    """Empty arrays get one unused entry, since a card cannot allocate nothing."""
    return cuda.to_device(np.array(array, order="C") if len(array) else np.zeros((1, *array.shape[1:]), array.dtype))


def free_bytes() -> float:
    return float("inf") if IS_SIMULATED else cuda.current_context().get_memory_info().free


def require_room(size: int, what: str) -> None:
    if size > free_bytes():
        raise MemoryError(f"{what} needs {size / 1e9:.1f} GB on the card, which has {free_bytes() / 1e9:.1f} GB free")


def batches(count: int, bytes_each: int) -> list[slice]:
    """Runs of range(count) that each take at most half of the card's free memory."""
    # Asking the card takes longer than a small launch does.
    room = free_bytes() / 2 if count * bytes_each > SMALL_BATCH else SMALL_BATCH
    return slices(count, max(1, int(min(count, room / bytes_each))))
