"""The compile policy: how kernels are compiled, and where they are cached."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import config, event
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic
from numpy.typing import NDArray
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_features = cast(Any, config).CPU_FEATURES
HAS_AVX512 = "+avx512f" in (get_host_cpu_features() if _features is None else _features)
"""Whether the processor that Numba compiles for has it. Numba's cache keeps each processor's kernels apart."""

CACHE_LINE = 64
_njit: Any = numba.njit  # its annotations know only some of its options


@cache
def _cache_folder() -> str:
    # Numba notices edits to a kernel's own file only, so the folder is named after the whole engine.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    base = Path(cast(Any, config).CACHE_DIR or user_cache_path("pottsbench"))
    return str(base / f"kernels-{hashlib.sha256(sources).hexdigest()[:16]}")


class _KernelCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import all that it needs for compiling, SciPy included, which takes half a second."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compile(function: Function, **options: Any) -> Function:
    compiled = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    settings = cast(Any, config)
    folder, users_folder = _cache_folder(), settings.CACHE_DIR
    settings.CACHE_DIR = folder
    with suppress(RuntimeError):  # no folder is writable: compile on every run
        compiled._cache = _KernelCache(function)
    settings.CACHE_DIR = users_folder
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function called from Python. Its arithmetic is strict IEEE, the same on any processor."""
    return _compile(function)


def reduction(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered to suit the processor. Never for samplers."""
    return _compile(function, fastmath={"reassoc", "nsz"})


def inline(function: Function) -> Function:
    """Compile a helper of kernels. It cannot allocate, which spares it all reference counting."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, _njit(forceinline=True, error_model="numpy", **options)(function))


def llvm_code(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Define a helper of kernels by a function that takes its argument types, and returns its signature and code."""
    return intrinsic(typer)  # pyright: ignore[reportReturnType]


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """A float32 array that starts on a cache line."""
    size = int(np.prod(shape))
    spare = np.zeros(size + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + size].reshape(shape)


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.told = True
            logging.getLogger(__name__).info("Compiling kernels; later runs reuse them.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
