"""Diversity targets, and the search for the rate that meets one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

from ..core import Alignment, PottsbenchError, identity, meff, neff, neff_ccmgen
from ..core.errors import require_positive

TOLERANCE = 0.01
_AIM = 0.002
_PROBES = 100


@dataclass(frozen=True)
class Diversity(ABC):
    value: float
    name: ClassVar[str]
    sign: ClassVar[int] = 1  # whether the measure rises or falls as sequences diverge

    def __post_init__(self) -> None:
        require_positive(self.name, self.value)

    def __str__(self) -> str:
        return f"{self.name} {self.value:.5g}"

    @staticmethod
    @abstractmethod
    def measure(alignment: Alignment) -> float: ...

    @classmethod
    def of(cls, alignment: Alignment) -> Self:
        return cls(round(cls.measure(alignment), 8))

    def saturation(self, independent: Alignment, rows: int) -> float:
        """The measure of `rows` independent sequences, judged from a smaller sample of them."""
        return self.measure(independent)


class Neff(Diversity):
    """exp(mean column entropy)."""

    name = "neff"
    measure = staticmethod(neff)


class NeffCCMgen(Diversity):
    """Neff as CCMgen computes it, which is lower where there are gaps."""

    name = "neff_ccmgen"
    measure = staticmethod(neff_ccmgen)


class Meff(Diversity):
    """The sum of the rows' weights."""

    name = "meff"
    measure = staticmethod(meff)

    def saturation(self, independent: Alignment, rows: int) -> float:
        return meff(independent) / len(independent) * rows


class Identity(Diversity):
    """The mean identity of two rows."""

    name, sign = "identity", -1
    measure = staticmethod(identity)


class UnreachableError(PottsbenchError):
    """No rate gives the diversity asked for. `closest_rate` comes nearest."""

    def __init__(self, message: str, closest_rate: float) -> None:
        super().__init__(message)
        self.closest_rate = closest_rate


def calibrate(
    target: Diversity, measure_at: Callable[[float], float], first: float, last: float, limit: float
) -> float:
    """Find the smallest rate between 0 and about `last` at which the measure meets the target.

    The search starts at `first`, and `limit` is the measure at equilibrium. Only comparisons steer it, so the
    rate found does not depend on the last bits of a measure.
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
    if excess(0.0) < 0 and (excess(high) > 0 or excess(closest()) > -3 * TOLERANCE):
        for rate in _around(closest(), _PROBES if excess(high) > 0 else _PROBES // 10):
            if abs(excess(closest())) <= TOLERANCE:
                break
            excess(rate)
    rate = closest()
    if abs(excess(rate)) > TOLERANCE:
        lowest, highest = min(*seen.values(), limit), max(*seen.values(), limit)
        reach = f"this model, root and tree give {lowest:.4g} to {highest:.4g}"
        if lowest < target.value < highest:
            reach += f", but no rate came nearer than {seen[rate]:.4g} (try more leaves or another seed)"
        raise UnreachableError(f"{target} cannot be reached: {reach}", rate)
    return rate


def _rounded(rate: float) -> float:
    return float(f"{rate:.4g}")


def _around(rate: float, count: int) -> Iterator[float]:
    for step in range(1, count // 2 + 1):
        factor = 1 + step * step / 4000 + step / 500
        yield from (_rounded(rate / factor), _rounded(rate * factor))
