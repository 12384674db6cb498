"""Counter-based random streams.

Draw t of the stream with key k is `mix(k + t·STRIDE)`, which is SplitMix64 (Steele, Lea and Flood 2014).
Any draw can be computed without the ones before it, so results never depend on how work is shared out.
"""

import hashlib
import secrets
from typing import Any

import numpy as np
from numpy.typing import NDArray

STRIDE = np.uint64(0x9E3779B97F4A7C15)


def mix(state: Any) -> Any:
    """Scramble uint64 values: arrays here, scalars when compiled into a kernel."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def resolve_seed(seed: int | None) -> int:
    """The given seed, or a fresh one that is short enough to type."""
    return secrets.randbits(32) if seed is None else int(seed)


def derive_seed(seed: int, *purpose: str | int) -> int:
    """An independent seed for one purpose. It has 53 bits, so that any JSON reader keeps it whole."""
    label = "/".join(map(str, (seed, *purpose))).encode()
    return int.from_bytes(hashlib.blake2b(label, digest_size=8).digest(), "little") >> 11


def stream_keys(seed: int, purpose: str, count: int) -> NDArray[np.uint64]:
    """One key for each of `count` chains or nodes. Key k does not depend on `count`."""
    return mix(np.uint64(derive_seed(seed, purpose)) + np.arange(count, dtype=np.uint64) * STRIDE)


def skip(keys: NDArray[np.uint64], draws: int) -> NDArray[np.uint64]:
    """The keys of the same streams, less their first `draws` draws."""
    return keys + np.uint64(draws * int(STRIDE) % 2**64)


def uniforms(seed: int, purpose: str, count: int) -> NDArray[np.float64]:
    """Uniform numbers strictly between 0 and 1."""
    return ((stream_keys(seed, purpose, count) >> np.uint64(12)).astype(np.float64) + 0.5) / 2.0**52


def integers(seed: int, purpose: str, count: int, below: Any) -> NDArray[np.int64]:
    """Uniform integers in range(below), where `below` is a number or `count` numbers."""
    return (uniforms(seed, purpose, count) * below).astype(np.int64)


def weighted(seed: int, purpose: str, count: int, weights: NDArray[np.float64]) -> NDArray[np.int64]:
    """Indices into `weights`, drawn in proportion to them."""
    totals = np.cumsum(weights)
    return np.searchsorted(totals, totals[-1] * uniforms(seed, purpose, count))


def permutation(seed: int, purpose: str, count: int) -> NDArray[np.int64]:
    return np.argsort(stream_keys(seed, purpose, count), kind="stable")
