"""Ground truths with random couplings."""

import numpy as np
from numpy.typing import NDArray

from ..core import PROTEIN, Alphabet, ContactMap, PottsbenchError, PottsModel, Truth
from ..core.contacts import MIN_SEPARATION
from ..core.errors import require_at_least, require_memory
from ..core.numbering import MAX_LENGTH
from ..core.statistics import entropy
from ..engine.streams import derive_seed, resolve_seed
from ..infer.learning import fit_fields


def random_truth(
    graph: int | ContactMap,
    *,
    alphabet: Alphabet | str = PROTEIN,
    strength: float = 0.3,
    degree: float = 3.0,
    entropies: tuple[float, float] = (0.3, 0.9),
    min_separation: int = MIN_SEPARATION,
    seed: int | None = None,
) -> Truth:
    """Gaussian couplings on a structure's contacts, or on a random graph over `graph` columns.

    strength: the couplings' standard deviation in the zero-sum gauge.
    degree: a random graph's mean number of partners, all at least `min_separation` columns away.
    entropies: the least and the greatest column entropy, as shares of ln q. The fields are fitted so that the
        coupled model's columns spread evenly between them.
    """
    require_at_least("the coupling strength", strength, 0)
    if not 0 < entropies[0] <= entropies[1] <= 1:
        raise PottsbenchError(f"entropies are shares of ln q, with 0 < least ≤ greatest ≤ 1, not {entropies}")
    seed, alphabet = resolve_seed(seed), Alphabet.of(alphabet)
    rng, states = np.random.default_rng(derive_seed(seed, "random truth")), len(alphabet)
    contacts = graph if isinstance(graph, ContactMap) else _random_graph(graph, degree, min_separation, rng)
    length, pairs = len(contacts.resolved), np.argwhere(np.triu(contacts.touching))
    require_memory(40 * len(pairs) * states**2, f"a truth with L = {length} and {len(pairs):,} coupled pairs")
    model = PottsModel(alphabet, np.zeros((length, states)), pairs, random_couplings(len(pairs), states, strength, rng))
    frequencies = _frequencies(rng.permutation(np.linspace(*entropies, length)) * np.log(states), states, rng)
    origin = {"kind": "random", "strength": strength, "entropies": list(entropies), "seed": seed}
    return Truth(fit_fields(model, frequencies, seed), contacts, min_separation, origin)


def random_couplings(count: int, states: int, strength: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """Zero-sum Gaussian blocks. Removing the rows' and columns' means shrinks the deviation by (q − 1) / q."""
    blocks = rng.normal(0, strength * states / (states - 1), (count, states, states))
    blocks -= blocks.mean(axis=1, keepdims=True)
    return blocks - blocks.mean(axis=2, keepdims=True)


def _random_graph(length: int, degree: float, min_separation: int, rng: np.random.Generator) -> ContactMap:
    if not 2 <= length <= MAX_LENGTH:
        raise PottsbenchError(f"the length must be 2 to {MAX_LENGTH:,}, not {length}")
    require_at_least("the degree", degree, 0)
    candidates, count = np.stack(np.triu_indices(length, max(min_separation, 1)), axis=1), round(degree * length / 2)
    if count > len(candidates):
        raise PottsbenchError(
            f"degree {degree:g} needs {count} pairs, but {length} columns have only {len(candidates)} that are "
            f"{min_separation} apart; lower --degree or --min-separation"
        )
    return ContactMap.from_pairs(length, rng.choice(candidates, count, replace=False))


def _frequencies(entropies: NDArray[np.float64], states: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Random preferences, sharpened by bisection until each column has its entropy."""
    preferences = rng.normal(size=(len(entropies), states))
    preferences -= preferences.max(axis=1, keepdims=True)

    def at(log_sharpness: NDArray[np.float64]) -> NDArray[np.float64]:
        odds = np.exp(np.exp(log_sharpness)[:, None] * preferences)
        return odds / odds.sum(axis=1, keepdims=True)

    log_sharpness = np.zeros(len(entropies))
    for step in 8 * 0.5 ** np.arange(40):
        log_sharpness += np.where(entropy(at(log_sharpness)) > entropies, step, -step)
    return at(log_sharpness)
