"""Energies and mutation effects against a truth's exact values, or against measurements."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, LatticeProtein, Model, MutationEffects, PottsbenchError, PottsModel, mutation_effects
from ..core.statistics import agreement

Doubles = NDArray[np.float64]


def correlations(reference: Sequence[float] | Doubles, predicted: Doubles) -> dict[str, Any]:
    """Spearman's and Pearson's r and the slope of `predicted` on `reference`, over the `n` where both are known."""
    both = np.array([reference, predicted], np.float64)
    both = both[:, np.isfinite(both).all(axis=0)]
    plain = agreement(*both)
    spearman = agreement(*map(ranks, both))["correlation"]
    return {"n": both.shape[1], "spearman": spearman, "pearson": plain["correlation"], "slope": plain["slope"]}


def ranks(values: Doubles) -> Doubles:
    """From 1; ties share their mean rank. SciPy's `rankdata` would take most of a second to import."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def energies_of(model: Model, sequences: Alignment) -> Doubles:
    return model.energies(sequences.under(model.alphabet, model.numbering).codes)


def p_nat_of(effects: MutationEffects) -> Doubles:
    """Each mutant's P_nat, where the model is a lattice protein with β > 0."""
    model = effects.model
    assert isinstance(model, LatticeProtein)
    return model.p_nat(effects.wild_type[None])[0] * np.exp(-effects.delta_energy / model.beta)


def measurements_of(sequences: Alignment, table: Sequence[tuple[str, float]]) -> Doubles:
    """Each row's mean measurement, by its name or that name's first word; NaN if it has none."""
    by_name = defaultdict[str, list[float]](list)
    for name, value in table:
        by_name[name] += [value] * math.isfinite(value)
    found = [by_name.get(name) or by_name.get(name.partition(" ")[0]) for name in sequences.names]
    if not any(found):
        raise PottsbenchError(f"no sequence is named like the measurements, such as {table[0][0]!r}")
    return np.array([sum(own) / len(own) if own else np.nan for own in found])


def score_mutations(effects: MutationEffects, truth: Model | MutationEffects) -> dict[str, Any]:
    """Against the truth's own changes in energy, and its epistasis if there are multiple mutants."""
    true = truth if isinstance(truth, MutationEffects) else effects.under(truth)
    figures = {"delta_energy": correlations(true.delta_energy, effects.delta_energy)}
    if effects.is_multiple.any():
        figures["epistasis"] = correlations(*(own.epistasis[effects.is_multiple] for own in (true, effects)))
    return figures


def landscape_agreement(model: PottsModel, truth: Model, typical: Alignment) -> dict[str, Any]:
    """On `typical` rows of the truth that have no missing data: their energies, and the first one's single mutants."""
    model = model.comparable_to(truth.alphabet, truth.numbering)
    singles = score_mutations(mutation_effects(model, typical.rows(slice(1))[0]), truth)["delta_energy"]
    return {
        "mutations": singles,
        "energies": correlations(truth.energies(typical.codes), model.energies(typical.codes)),
    }
