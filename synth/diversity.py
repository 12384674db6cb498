"""Diversity targets, and the search for the rate that meets one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

from ..core import Alignment, PottsbenchError, identity, meff, neff
from ..core.errors import require_positive

TOLERANCE = 0.01
_AIM = 0.002
_SATURATED = 0.02
_PROBES = 100


@dataclass(frozen=True)
class Diversity(ABC):
    value: float
    name: ClassVar[str]
    sign: ClassVar[int] = 1  # whether the measure rises or falls as sequences diverge

    def __post_init__(self) -> None:
        require_positive(self.name, self.value)

    @staticmethod
    @abstractmethod
    def measure(alignment: Alignment) -> float: ...

    @classmethod
    def of(cls, alignment: Alignment) -> Self:
        return cls(round(cls.measure(alignment), 8))


class Neff(Diversity):
    """exp(mean column entropy)."""

    name = "neff"
    measure = staticmethod(neff)


class Meff(Diversity):
    """The sum of the rows' weights."""

    name = "meff"
    measure = staticmethod(meff)


class Identity(Diversity):
    """The mean identity of two rows."""

    name, sign = "identity", -1
    measure = staticmethod(identity)


class UnreachableError(PottsbenchError):
    """No rate gives the diversity asked for. `closest_rate` comes nearest."""

    def __init__(self, message: str, closest_rate: float) -> None:
        super().__init__(message)
        self.closest_rate = closest_rate


@dataclass(frozen=True)
class Calibration:
    rate: float
    near_saturation: bool


def calibrate(
    target: Diversity, measure_at: Callable[[float], float], first: float, last: float
) -> Calibration:
    """Find the smallest rate at which the measure meets the target, starting at `first`.

    `last` is a rate at which the tree's branches have forgotten their start. Only comparisons steer the search,
    so the rate found does not depend on the last bits of a measure.
    """
    seen: dict[float, float] = {}

    def excess(rate: float) -> float:
        if rate not in seen:
            seen[rate] = measure_at(rate)
        return target.sign * (seen[rate] / target.value - 1)

    def closest() -> float:
        return min(seen, key=lambda rate: (round(abs(excess(rate)), 8), rate))

    low, high = 0.0, first
    excess(low)
    while excess(high) < -_AIM and high < last:
        low, high = high, min(_rounded(2 * high), last)
    while excess(low) < -_AIM and excess(high) > _AIM and (middle := _rounded((low + high) / 2)) not in seen:
        low, high = (middle, high) if excess(middle) < -_AIM else (low, middle)
    # One early change on a tree alters a whole clade, so the measure jumps, and neighbours may do better.
    if excess(0.0) < 0 and abs(excess(closest())) < 10 * TOLERANCE:
        for rate in _around(closest(), _PROBES if excess(high) > 0 else _PROBES // 10):
            if abs(excess(closest())) <= TOLERANCE:
                break
            excess(rate)
    rate = closest()
    if abs(excess(rate)) > TOLERANCE:
        excess(last)
        reach = f"this model, root and tree give {min(seen.values()):.4g} to {max(seen.values()):.4g}"
        if min(seen.values()) < target.value < max(seen.values()):
            reach += f", but in jumps, and the nearest is {seen[rate]:.4g} (try more leaves or another seed)"
        raise UnreachableError(f"{target.name} {target.value:.4g} cannot be reached: {reach}", rate)
    return Calibration(rate, rate > 0 and excess(min(4 * rate, last)) < _SATURATED)


def _rounded(rate: float) -> float:
    return float(f"{rate:.4g}")


def _around(rate: float, count: int) -> Iterator[float]:
    for step in range(1, count // 2 + 1):
        factor = 1 + step * step / 4000 + step / 500
        yield from (_rounded(rate / factor), _rounded(rate * factor))
