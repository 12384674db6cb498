"""Lattice proteins as ground truths."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core import ContactMap, LatticeProtein, PottsbenchError, Truth, folds
from ..engine import streams
from ..infer import fit
from .evolution import sample

COMPETITORS = 10_000
_MIN_SEPARATION = 3


def lattice_truth(
    native: int | NDArray[np.integer] | None = None,
    *,
    competitors: int | NDArray[np.uint8] | None = COMPETITORS,
    beta: float = 1000.0,
    seed: int | None = None,
) -> Truth:
    """A lattice protein of 27 residues.

    native: the fold's 0-based index, or its 28 contacts; by default it is drawn at random. An index counts
        along `competitors` if those are a list, and otherwise along all 103,346 folds.
    competitors: the size of a random subset that includes the native fold; None for all; or a list of folds.
    """
    seed = streams.resolve_seed(seed)
    pool = competitors if isinstance(competitors, np.ndarray) else folds.all_folds()
    if native is None:
        index = int(streams.integers(seed, "native", 1, len(pool))[0])
    elif isinstance(native, np.ndarray):
        folds.positions(native)  # refuses what is no fold
        index = folds.find_fold(native, pool)
        if index is None:
            index, pool = len(pool), np.concatenate([pool, np.unique(np.sort(native), axis=0)[None].astype(np.uint8)])
    else:
        index = int(native)
    model = LatticeProtein(pool, index, beta)
    if isinstance(competitors, int):
        if not 2 <= competitors <= len(pool):
            raise PottsbenchError(f"the number of competing folds must be 2 to {len(pool):,}, not {competitors}")
        others = streams.permutation(seed, "competitors", len(pool))
        model = LatticeProtein(pool[np.append(index, others[others != index][: competitors - 1])], 0, beta)
    contacts = replace(
        ContactMap.from_pairs(folds.LENGTH, pool[index]),
        positions=folds.positions(pool[index]),
        possible=folds.POSSIBLE,
    )
    origin = {"kind": "lattice", "fold": index + 1, "competitors": len(model.folds), "beta": beta, "seed": seed}
    return Truth(model, contacts, _MIN_SEPARATION, origin)


def potts_from_lattice(lattice: Truth, *, masked: bool = False, rows: int = 30_000, seed: int | None = None) -> Truth:
    """Fit a Potts model, dense or `masked` to the 28 contacts, to a large sample of the lattice protein."""
    seed = streams.resolve_seed(seed)
    family = sample(lattice, rows, chains=1000, spacing=4, seed=seed).alignment
    mask = lattice.contacts.touching if masked and lattice.contacts else None
    fitted = fit(family, "bm", mask=mask, seed=seed)
    return replace(lattice, model=fitted.model, origin=lattice.origin | {"kind": "lattice fit", "fit": fitted.details})
