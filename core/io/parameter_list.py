"""Models as lines `J i j a b value` and `h i a value`: adabmDCA's with letters, and bmDCA's with numbers."""

import io
import re
from typing import Any

import numpy as np

from ..errors import PottsbenchError, require_memory
from ..model import PottsModel
from .orders import assumed_letters

SIGNATURE = re.compile(r"^\s*[Jh][ \t]+\d+[ \t]", re.MULTILINE)


def parse(text: str, letters: str | None) -> PottsModel:
    """Absent entries are 0. An entry listed for both (i, j) and (j, i) counts once, and must agree."""
    import pandas as pd

    table: Any = pd.read_csv(
        io.StringIO(text), sep=r"\s+", comment="#", names=range(6), dtype=str, keep_default_na=False
    )
    h, j = (table[table[0] == kind].to_numpy() for kind in "hJ")
    if len(h) + len(j) < len(table) or not len(h):
        raise PottsbenchError("expected only lines `J i j a b value` and `h i a value`, and some of the latter")
    symbols = list(dict.fromkeys([*h[:, 2], *pd.unique(j[:, 3:5].ravel())]))
    if all(symbol.isdigit() for symbol in symbols):
        symbols = list(map(str, range(max(map(int, symbols)) + 1 if len(max(symbols, key=len)) < 3 else 0)))
        letters = assumed_letters(len(symbols), letters)
    else:
        letters = "".join(symbols)
    sites, (first, second) = h[:, 1].astype(np.int64), j[:, 1:3].astype(np.int64).T
    states, length = len(symbols), int(max(sites.max(), first.max(initial=0), second.max(initial=0))) + 1
    if len(set(sites.tolist()) & set(range(min(length, len(sites))))) < length:
        raise PottsbenchError(
            f"not every one of the {length} sites, counted from 0, has a line `h`; is the file cut short?"
        )
    fields, (a, b) = np.zeros((length, states), np.float32), (pd.Index(symbols).get_indexer(j[:, k]) for k in (3, 4))
    fields[sites, pd.Index(symbols).get_indexer(h[:, 2])] = h[:, 3].astype(np.float32)
    a, b = np.where(first < second, [a, b], [b, a])
    places, pair = np.unique(np.minimum(first, second) * length + np.maximum(first, second), return_inverse=True)
    require_memory(12 * len(places) * states**2, f"a model with L = {length}")
    couplings, values = np.zeros((len(places), states, states), np.float32), j[:, 5].astype(np.float32)
    couplings[pair, a, b] = values
    if len(conflicts := np.flatnonzero(~np.isclose(couplings[pair, a, b], values, equal_nan=True))):
        raise PottsbenchError(f"`{' '.join(j[conflicts[0], :5])}` is listed twice, with different values")
    return PottsModel.in_order(letters, fields, np.stack(np.divmod(places, length), axis=1), couplings)


def render(model: PottsModel) -> bytes:
    letters = model.alphabet.gap_first
    fields, couplings = model.arrays_in_order(letters)
    block = "".join(f"J @ {a} {b} %.9g\n" for a in letters for b in letters)
    row = "".join(f"h @ {a} %.9g\n" for a in letters)
    lines = [
        block.replace("J @", f"J {i} {j}") % tuple(own.ravel().tolist())
        for (i, j), own in zip(model.pairs, couplings, strict=True)
    ]
    return "".join(
        lines + [row.replace("h @", f"h {i}") % tuple(own.tolist()) for i, own in enumerate(fields)]
    ).encode()
