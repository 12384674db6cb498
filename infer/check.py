"""The contract of a method, as checks that anyone can run on their own."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ..core import DNA, Alignment, PottsbenchError, PottsModel
from ..core.equilibrium import Equilibrium
from .contract import Method
from .predict import fit
from .registry import Plugin

_COUPLED = ((0, 7), (1, 12), (3, 10), (4, 15), (8, 14))


def check_method(method: str | Method, **parameters: Any) -> list[str]:
    """Run every check, and return their names; an `AssertionError` lists those that fail.

    A method that does not claim to find couplings says so with the attribute `finds_couplings = False`.
    """
    plugin = Plugin.find("method", method)

    def scores_of(alignment: Alignment) -> np.ndarray:
        # `fit` itself refuses scores of the wrong shape, and those that are not finite and symmetric.
        return fit(alignment, plugin, seed=1, **parameters).inference.scores

    rows = _easy_alignment()
    usual = cache(lambda: scores_of(rows))

    def leaves_its_input_untouched() -> bool:
        copy = replace(rows)
        scores_of(copy)
        return np.array_equal(copy.codes, rows.codes) and np.array_equal(copy.weights, rows.weights)

    def beats_chance() -> bool:
        first, second = np.triu_indices(rows.length, 1)
        top = np.argsort(-usual()[first, second])[: len(_COUPLED)]
        return len(set(zip(first[top].tolist(), second[top].tolist(), strict=True)) & set(_COUPLED)) >= 3

    constant, gapped = rows.codes.copy(), rows.codes.copy()
    constant[:, 2], gapped[::3, 5:9] = 1, DNA.gap
    checks: dict[str, Callable[[], Any]] = {
        "gives finite, symmetric scores of shape (L, L)": lambda: usual().size,
        "leaves its input untouched": leaves_its_input_untouched,
        "repeats with the same seed": lambda: np.allclose(usual(), scores_of(rows), rtol=1e-5, atol=1e-8),
        "copes with a constant column": lambda: scores_of(replace(rows, codes=constant)).size,
        "copes with gaps": lambda: scores_of(replace(rows, codes=gapped)).size,
    }
    if getattr(plugin.function, "finds_couplings", True):
        checks["beats chance on an easy truth"] = beats_chance
    failures = []
    for name, check in checks.items():
        try:
            if not check():
                failures.append(name)
        except PottsbenchError as error:
            failures.append(f"{name} ({error})")
    if failures:
        raise AssertionError(f"{plugin.name} fails these checks: {'; '.join(failures)}")
    return list(checks)


@cache
def _easy_alignment() -> Alignment:
    """Five strongly coupled pairs among 16 columns, in A, C, G and T, which programs for proteins take too."""
    model = PottsModel(DNA, np.zeros((16, 4)), _COUPLED, [2 * np.eye(4)] * len(_COUPLED))
    return Alignment(Equilibrium.of(model).draw(500, 1, "check"), DNA)
