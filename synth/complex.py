"""A truth of two proteins that evolve together, with an interface of chosen size and strength."""

from dataclasses import replace

import numpy as np

from ..core import ContactMap, PottsbenchError, PottsModel, Truth
from ..core.errors import require_at_least
from ..core.numbering import MAX_LENGTH
from ..engine.streams import derive_seed, resolve_seed
from ..infer.learning import fit_fields
from .random import random_couplings
from .variants import equilibrium_frequencies


def complex_truth(
    first: Truth | PottsModel,
    second: Truth | PottsModel,
    *,
    interface_pairs: int = 20,
    interface_strength: float = 0.3,
    seed: int | None = None,
) -> Truth:
    """Put two truths side by side, and couple random pairs between them. Each keeps its site frequencies.

    interface_strength: the couplings' standard deviation. At 0, the partners share nothing but their tree.
    """
    seed, truths = resolve_seed(seed), (Truth.of(first), Truth.of(second))
    one = truths[0].potts
    other = truths[1].potts.with_alphabet(one.alphabet)
    require_at_least("the interface's strength", interface_strength, 0)
    if not 1 <= interface_pairs <= one.length * other.length:
        raise PottsbenchError(f"an interface has 1 to {one.length * other.length} pairs, not {interface_pairs}")
    rng = np.random.default_rng(derive_seed(seed, "interface"))
    i, j = np.divmod(rng.choice(one.length * other.length, interface_pairs, replace=False), other.length)
    interface = np.stack([i, j + one.length], axis=1)
    coupled = interface if interface_strength else interface[:0]
    model = PottsModel(
        one.alphabet,
        np.vstack([one.fields, other.fields]),
        np.vstack([one.pairs, other.pairs + one.length, coupled]),
        np.vstack(
            [one.couplings, other.couplings, random_couplings(len(coupled), len(one.alphabet), interface_strength, rng)]
        ),
        one.numbering.followed_by(other.numbering),
    )
    if interface_strength:
        profiles = [equilibrium_frequencies(Truth(each), seed) for each in (one, other)]
        model = fit_fields(model, np.vstack(profiles), seed)
    own = [truth.contacts or ContactMap.from_pairs(truth.model.length, truth.potts.pairs) for truth in truths]
    touching = np.vstack([np.argwhere(own[0].touching), np.argwhere(own[1].touching) + one.length, interface])
    contacts = replace(
        ContactMap.from_pairs(model.length, touching), resolved=np.append(own[0].resolved, own[1].resolved)
    )
    origin = {"kind": "complex", "split": one.numbering.span, "interface_pairs": interface_pairs}
    origin |= {"interface_strength": interface_strength, "seed": seed, "chains": [truth.origin for truth in truths]}
    # Far apart along the chain, so that every pair between the two is scored.
    places = np.append(truths[0].places, truths[1].places + 2 * MAX_LENGTH)
    return Truth(model, contacts, max(truth.min_separation for truth in truths), origin, places)
