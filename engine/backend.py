"""What a device provides. Random streams, the tree walk, the diversity search and the learning loop stay above it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .sampler import Keys, Sampler, Sequences

Device = Literal["cpu", "cuda"]
Floats = NDArray[np.float32]

WEIGHT_UNIT = 2**30
"""Chains' weights are counted as integers with this sum, which add quickly and in any order."""


class DeviceError(RuntimeError):
    """The device cannot be used. The message says what to install."""


class Moments(NamedTuple):
    """What a fit should reproduce."""

    sites: Floats  # (L, q) frequencies
    pairs: NDArray[np.int32]  # (P, 2)
    joint: Floats  # (P, q, q) frequencies, whose margins are `sites`
    penalties: Floats  # (P,): the L2 penalty's curvature, per row that shows the pair


class Rates(NamedTuple):
    couplings: float
    fields: float
    damping: float  # the least curvature that a step is divided by


class Workspace(ABC):
    """A fit's arrays, kept on the device between steps.

    It is made from the target and from arrays named `fields`, `couplings`, `chains`, `field_sum` and `coupling_sum`.
    """

    @abstractmethod
    def arrays(self) -> dict[str, Any]:
        """Those five as they are now, on the host."""

    @abstractmethod
    def sweep(self, sweeps: int, keys: Keys, start: Sequences | None = None) -> None:
        """Move the chains under the present parameters, from where they are or from `start`."""

    @abstractmethod
    def energies(self) -> NDArray[np.float64]:
        """Of the chains, under the present parameters."""

    @abstractmethod
    def update(self, weights: NDArray[np.float64], rates: Rates) -> None:
        """Step up the likelihood, as the chains with these weights, which sum to 1, estimate it."""

    @abstractmethod
    def add_to_sums(self, restart: bool) -> None:
        """Add the parameters to their sums, or to zeros if `restart`."""


class Backend(NamedTuple):
    """The arguments are those of the CPU's `PottsSampler`, `CpuWorkspace`, `pair_counts` and `energies`."""

    sampler: Callable[[Floats, NDArray[np.int32], Floats], Sampler]
    workspace: Callable[[Moments, dict[str, Any]], Workspace]
    pair_counts: Callable[[NDArray[np.uint8], NDArray[np.float64], NDArray[np.int32], int], Floats]
    energies: Callable[[NDArray[np.uint8], Floats, NDArray[np.int32], Floats], NDArray[np.float64]]


def backend(device: str) -> Backend:
    """There is no fallback: a device that is not there is a `DeviceError`."""
    if device == "cpu":
        from . import counting, energies, gibbs, learning

        return Backend(gibbs.PottsSampler, learning.CpuWorkspace, counting.pair_counts, energies.energies)
    if device != "cuda":
        raise DeviceError(f"the device must be cpu or cuda, not {device!r}")
    from .cuda import require_card

    require_card()
    from .cuda import gibbs, learning, statistics

    return Backend(gibbs.CudaSampler, learning.CudaWorkspace, statistics.pair_counts, statistics.energies)
