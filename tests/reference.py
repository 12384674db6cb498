"""Plain, slow statements of the science, which share no code with the product."""

import itertools

import numpy as np
from scipy import linalg, special, stats

from pottsbench.core import Alphabet, PottsModel

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"


def random_model(length, states, seed=0, strength=0.7, density=1.0, alphabet=None):
    rng = np.random.default_rng(seed)
    pairs = [pair for pair in itertools.combinations(range(length), 2) if rng.random() < density]
    couplings = rng.normal(0, strength, (len(pairs), states, states))
    return PottsModel(alphabet or Alphabet(LETTERS[:states]), rng.normal(0, 0.7, (length, states)), pairs, couplings)


def all_sequences(length, states):
    return np.array(list(itertools.product(range(states), repeat=length)), np.uint8)


def log_weights(model, rows):
    total = sum(model.fields[site, rows[:, site]].astype(float) for site in range(model.length))
    for (i, j), block in zip(model.pairs, model.couplings, strict=True):
        total = total + block[rows[:, i], rows[:, j]]
    return total


def probabilities(model):
    return special.softmax(log_weights(model, all_sequences(*model.fields.shape)))


def index_of(rows, states):
    return np.ravel_multi_index(rows.T, (states,) * rows.shape[1])


def update_matrix(model, site_rates=None):
    """The transition matrix of one Gibbs update at a random site."""
    (length, states), weights = model.fields.shape, probabilities(model)
    rates = np.ones(length) if site_rates is None else site_rates
    matrix = np.zeros((len(weights),) * 2)
    for start, row in enumerate(all_sequences(length, states)):
        for site in range(length):
            variants = np.tile(row, (states, 1))
            variants[:, site] = range(states)
            ends = index_of(variants, states)
            matrix[start, ends] += weights[ends] / weights[ends].sum() * rates[site] / rates.sum()
    return matrix


def branch_matrix(model, mean_updates):
    step = update_matrix(model)
    return linalg.expm(mean_updates * (step - np.eye(len(step))))


def change_probability(model, site_rates=None):
    return float(probabilities(model) @ (1 - update_matrix(model, site_rates).diagonal()))


def fit_p_value(outcomes, expected):
    """Pearson's chi-squared test, with the rare outcomes pooled."""
    observed, expected = np.bincount(outcomes, minlength=len(expected)), expected / expected.sum() * len(outcomes)
    rare = expected < 10
    if rare.any():
        observed, expected = (np.append(counts[~rare], counts[rare].sum()) for counts in (observed, expected))
    return stats.chi2.sf(((observed - expected) ** 2 / np.maximum(expected, 1e-9)).sum(), len(expected) - 1)


def helix_pdb(sequence, numbers=None, chain="A"):
    """A tight coil, 8 residues to the turn, with Cα atoms only."""
    from Bio.SeqUtils import seq3

    lines = []
    for letter, number in zip(sequence, numbers or range(1, len(sequence) + 1), strict=True):
        x, y, z = 4.9 * np.cos(number * np.pi / 4), 4.9 * np.sin(number * np.pi / 4), 0.7 * number
        name = seq3(letter).upper()
        lines.append(
            f"ATOM  {number:5}  CA  {name} {chain}{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           C"
        )
    return "\n".join(lines) + "\n"
