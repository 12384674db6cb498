"""Frequencies of an alignment. With gaps as missing data, each is over the rows that have residues there."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .alignment import Alignment
from .devices import device_backend

Weights = NDArray[np.float64] | None


def all_pairs(length: int) -> NDArray[np.int32]:
    """Every pair i < j, shape (P, 2), in the order (0, 1), (0, 2), …, (1, 2), …"""
    return np.stack(np.triu_indices(length, 1), axis=1).astype(np.int32)


def _weights(alignment: Alignment, weights: Weights) -> NDArray[np.float64]:
    if weights is not None and np.shape(weights) != (len(alignment),):
        raise ValueError(f"{len(alignment)} rows need as many weights, not an array of shape {np.shape(weights)}")
    return np.ones(len(alignment)) if weights is None else np.array(weights, np.float64)


def one_hot(alignment: Alignment, rows: NDArray[np.integer] | slice = slice(None)) -> Any:
    """A SciPy sparse matrix (N, L · codes), in which a gap has the last of each column's codes."""
    from scipy.sparse import csr_array

    codes, length = alignment.alphabet.gap + 1, alignment.length
    ones = alignment.codes[rows] + codes * np.arange(length, dtype=np.int32)
    starts = np.arange(0, ones.size + 1, length)
    return csr_array((np.ones(ones.size, np.float32), ones.ravel(), starts), (len(ones), length * codes))


def site_counts(alignment: Alignment, weights: Weights = None) -> NDArray[np.float64]:
    """Shape (L, q). Rows count alike unless `weights` are given."""
    from ..engine import counting

    return counting.site_counts(alignment.by_column, _weights(alignment, weights), len(alignment.alphabet))


def pair_counts(
    alignment: Alignment, pairs: NDArray[np.integer], weights: Weights = None, device: str = "cpu"
) -> NDArray[np.float32]:
    """Shape (P, q, q), for pairs of shape (P, 2)."""
    sites = np.arange(alignment.length, dtype=np.int32)[pairs]  # indexing checks the bounds
    return device_backend(device).pair_counts(
        alignment.by_column, _weights(alignment, weights), sites, len(alignment.alphabet)
    )


def site_frequencies(alignment: Alignment, weights: Weights = None, pseudocount: float = 0) -> NDArray[np.float64]:
    """Shape (L, q), mixed with the uniform distribution in the share `pseudocount`. An empty column is uniform."""
    counts = site_counts(alignment, weights)
    counts[~counts.any(axis=1)] = 1
    return (1 - pseudocount) * counts / counts.sum(axis=1, keepdims=True) + pseudocount / counts.shape[1]


def connected_correlations(counts: NDArray[np.float32]) -> NDArray[np.float32]:
    """f_ij − f_i f_j from `pair_counts`, with the margins of each pair's own rows."""
    joint = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), np.finfo(np.float32).tiny)
    joint -= joint.sum(axis=2, keepdims=True) * joint.sum(axis=1, keepdims=True)
    return joint


def entropy(frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    """In nats, over the last axis."""
    return -(frequencies * np.log(np.where(frequencies > 0, frequencies, 1))).sum(axis=-1)


def column_entropies(alignment: Alignment, weights: Weights = None) -> NDArray[np.float64]:
    """Over residues, with gaps left out even where they are a state. An empty column has none."""
    counts = site_counts(alignment, weights)[:, : alignment.alphabet.gap]
    return entropy(counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny))


def consensus(alignment: Alignment) -> str:
    """The commonest residue of each column, in the original numbering, and a gap where there is none."""
    counts = site_counts(alignment, alignment.weights)[:, : alignment.alphabet.gap]
    codes = np.where(counts.any(axis=1), counts.argmax(axis=1), alignment.alphabet.gap)
    return Alignment(codes[None], alignment.alphabet, numbering=alignment.numbering).rows()[0]


def agreement(reference: NDArray[np.floating], estimate: NDArray[np.floating]) -> dict[str, float | None]:
    """Pearson's r, the slope of `estimate` on `reference`, and the root mean square error.

    A figure is None where it is undefined.
    """
    if reference.size == 0:
        return {"correlation": None, "slope": None, "error": None}
    x, y = (values.ravel() - values.mean() for values in (reference, estimate))
    xx, xy, yy = (float(np.sum(a * b, dtype=np.float64)) for a, b in ((x, x), (x, y), (y, y)))
    return {
        "correlation": xy / (xx * yy) ** 0.5 if xx and yy else None,
        "slope": xy / xx if xx else None,
        "error": float(np.mean(np.square(estimate - reference), dtype=np.float64) ** 0.5),
    }


def triple_correlations(
    alignment: Alignment, triples: NDArray[np.integer], weights: Weights = None
) -> NDArray[np.float32]:
    """Connected three-site correlations, shape (T, q, q, q), each over the rows that have letters at all three."""
    states, own = len(alignment.alphabet), _weights(alignment, weights)
    joint = np.empty((len(triples), states, states, states), np.float32)
    for block, sites in zip(joint, triples, strict=True):
        a, b, c = alignment.by_column[sites].astype(np.int32)
        counts = np.bincount((a * (states + 1) + b) * (states + 1) + c, own, (states + 1) ** 3)
        block[:] = counts.reshape((states + 1,) * 3)[:states, :states, :states]
    joint /= np.maximum(joint.sum(axis=(1, 2, 3), keepdims=True), np.finfo(np.float32).tiny)
    # Centring each site's letters in turn leaves the third central moment.
    margins = [joint.sum(axis=others, keepdims=True) for others in ((2, 3), (1, 3), (1, 2))]
    for axis, margin in enumerate(margins, 1):
        joint -= margin * joint.sum(axis=axis, keepdims=True)
    return joint
