"""A truth fitted to a real family and masked to its structure."""

from typing import Any

from ..core import Alignment, ContactList, Structure, Truth
from ..core.contacts import CONTACT_CUTOFF, MIN_SEPARATION
from ..core.errors import require_positive
from ..infer import Method, Plugin, fit

MASK_CUTOFF = 12.0


def fitted_truth(
    family: Alignment,
    structure: Structure | ContactList | None = None,
    *,
    cutoff: float = MASK_CUTOFF,
    contact_cutoff: float = CONTACT_CUTOFF,
    min_separation: int = MIN_SEPARATION,
    method: str | Method | Plugin = "pcd",
    gaps: str | None = None,
    seed: int | None = None,
    **parameters: Any,
) -> Truth:
    """Fit a model that couples only the columns within `cutoff` Å of each other; with no structure, all.

    Columns that the structure does not resolve stay uncoupled.
    """
    require_positive("the distance cutoff", cutoff)
    family = family.without_empty_columns()
    contacts = structure.contact_map(family, cutoff=contact_cutoff) if structure else None
    mask = contacts.within(cutoff) if contacts else None
    fitted = fit(family, method, mask=mask, gaps=gaps, seed=seed, **parameters)
    origin = {"kind": "fitted", "cutoff": cutoff if contacts else None, "fit": fitted.details}
    return Truth(fitted.model, contacts, min_separation, origin)
