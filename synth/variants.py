"""Truths derived from other truths: masked, scaled, uncoupled or permuted."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, ContactList, LatticeProtein, Model, PottsbenchError, PottsModel, Structure, Truth
from ..core.errors import require_at_least, require_positive
from ..core.statistics import site_frequencies
from ..engine.streams import permutation, resolve_seed
from ..infer.learning import fit_fields
from .evolution import sample

_PROFILE_ROWS = 20_000


def _derived(truth: Truth, model: Model, **step: Any) -> Truth:
    return replace(truth, model=model, origin=truth.origin | {"steps": [*truth.origin.get("steps", []), step]})


def _typical_rows(truth: Truth, seed: int) -> Alignment:
    return sample(truth, _PROFILE_ROWS, chains=500, spacing=4, seed=seed).alignment


def equilibrium_frequencies(truth: Truth, seed: int) -> NDArray[np.float64]:
    return site_frequencies(_typical_rows(truth, seed), pseudocount=1 / _PROFILE_ROWS)


def masked(truth: Truth, cutoff: float | None = None, structure: Structure | ContactList | None = None) -> Truth:
    """Keep the couplings within `cutoff` Å, or by default those of contacts. A `structure` replaces the truth's own."""
    if structure:
        truth = replace(truth, contacts=structure.contact_map(_typical_rows(truth, seed=0)))
    if truth.contacts is None:
        raise PottsbenchError("this model has no contacts to mask it to; give a structure")
    mask = truth.contacts.touching if cutoff is None else truth.contacts.within(cutoff)
    return _derived(truth, truth.potts.masked(mask), mask=cutoff or "contacts")


def scaled(truth: Truth, *, temperature: float = 1.0, couplings: float = 1.0) -> Truth:
    """Divide the whole energy by `temperature`, and multiply the zero-sum couplings by `couplings`."""
    require_positive("the temperature", temperature)
    require_at_least("the couplings' scale", couplings, 0)
    if isinstance(truth.model, LatticeProtein) and couplings == 1:
        model = replace(truth.model, beta=truth.model.beta / temperature)
    else:
        model = truth.potts.zero_sum()
        model = replace(model, fields=model.fields / temperature, couplings=model.couplings * (couplings / temperature))
    return _derived(truth, model, temperature=temperature, couplings=couplings)


def with_frequencies_of(truth: Truth, parent: Truth, *, seed: int | None = None) -> Truth:
    """Refit the fields, so that a masked or scaled truth has its parent's site frequencies again."""
    seed = resolve_seed(seed)
    return _derived(
        truth, fit_fields(truth.potts, equilibrium_frequencies(parent, seed), seed), keep_frequencies=True, seed=seed
    )


def null_truth(truth: Truth, *, seed: int | None = None) -> Truth:
    """Independent sites with the same frequencies. The contacts stay, as what a method should not find."""
    seed = resolve_seed(seed)
    model = PottsModel(
        truth.model.alphabet, np.log(equilibrium_frequencies(truth, seed)), numbering=truth.model.numbering
    )
    return _derived(truth, model.zero_sum(), null=True, seed=seed)


def permuted(truth: Truth, *, columns: bool = True, letters: bool = True, seed: int | None = None) -> Truth:
    """Shuffle the columns, and the residues' letters. The same pairs are scored, in their new places."""
    seed, model = resolve_seed(seed), truth.model
    if columns and truth.split:
        raise PottsbenchError("this would mix the columns of two proteins; permute each before joining them")
    site_order = permutation(seed, "columns", model.length) if columns else np.arange(model.length)
    letter_order = np.arange(len(model.alphabet))
    if letters:
        letter_order[: model.alphabet.gap] = permutation(seed, "letters", model.alphabet.gap)
    moved = replace(
        truth, contacts=truth.contacts and truth.contacts.reordered(site_order), chain_order=truth.places[site_order]
    )
    return _derived(
        moved, model.reordered(site_order, letter_order), permuted_columns=columns, permuted_letters=letters, seed=seed
    )
