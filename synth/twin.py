"""A family's synthetic twin: its own tree, with branch lengths at which a model reproduces its distances."""

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Model, PottsbenchError, Tree, Truth, progress
from ..core.equilibrium import Equilibrium
from ..core.errors import require_memory
from ..engine import streams
from .dataset import DataSet
from .evolution import site_choice

ALL_PAIRS_UP_TO = 30_000
"""Beyond this many rows, a random set of this size is clustered, and every other row joins its nearest."""

_CLOSE = 0.25  # distances below this decide the weights, and are left as they are
_MOST_STRETCH = 1.0


def with_own_gaps(data: DataSet, family: Alignment) -> DataSet:
    """Lay each real row's gaps over the leaf of its name."""
    row_of = {name: row for row, name in enumerate(family.distinct_names())}
    return data.with_gaps(family.select_rows(np.array([row_of[name] for name in data.alignment.names])))


def family_tree(
    source: Truth | Model,
    family: Alignment,
    *,
    site_rates: NDArray[np.float64] | None = None,
    sweeps: int | None = None,
) -> Tree:
    """Cluster the rows by average linkage, and date each split by the model's curve of distance against time.

    Lengths are in substitutions per site, so the tree is meant for a rate of 1.
    """
    model = Truth.of(source).model
    if len(family) < 2:
        raise PottsbenchError("a family's tree needs at least two rows")
    parents, distances, pairs = _join(*_cluster(family.restricted_to(model.numbering)))
    times, reached = _divergence(Equilibrium.of(model, sweeps), site_rates)
    # Rounded, because interpolation may fuse its multiplication and addition on some processors.
    heights = np.round(np.interp(_stretched(distances, pairs, reached[-1]), reached, times) / 2, 8)
    labels = [*[""] * (len(family) - 1), *family.distinct_names()[::-1]]
    return Tree.from_parents(parents, np.round(heights[parents] - heights, 8), labels)


def _stretched(distances: NDArray[np.float64], pairs: NDArray[np.int64], furthest: float) -> NDArray[np.float64]:
    """Real rows can be further apart than the model's ever are. The other deep splits make up for that.

    They are stretched until the mean distance over pairs of rows is the family's again, or by `_MOST_STRETCH`.
    """
    stretches = np.linspace(0, _MOST_STRETCH, 51)[:, None]
    options = np.minimum(distances + stretches * np.maximum(distances - _CLOSE, 0), furthest)
    too_short = (pairs * (options - distances)).sum(axis=1) < 0
    return options[min(too_short.sum(), len(options) - 1)]


def _cluster(family: Alignment) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Pairs of rows whose clusters merge, and the distances, 1 − identity, at which they do."""
    from ..engine.comparisons import identities
    from ..engine.trees import average_linkage

    rows, core = len(family), min(len(family), ALL_PAIRS_UP_TO)
    order = np.arange(rows) if rows == core else streams.permutation(0, "clustered rows", rows)
    require_memory(2.2 * core**2, f"the tree of a family of N = {rows:,}")
    condensed, filled = np.empty(core * (core - 1) // 2, np.float32), 0
    merges, distances, joined = np.empty((rows - 1, 2), np.int64), np.empty(rows - 1), core
    with progress.task("Comparing rows", 1) as advance:
        for piece in identities(family.codes[order].T, family.alphabet.gap, advance, among=core):
            piece = 1 - np.nan_to_num(piece, copy=False)  # rows that share no column are as far as can be
            inside, outside = np.split(piece, [len(condensed) - filled])
            condensed[filled : filled + len(inside)], filled = inside, filled + len(inside)
            for to_core in outside.reshape(-1, core):
                merges[joined - 1], distances[joined - 1] = (joined, to_core.argmin()), to_core.min()
                joined += 1
    sizes = np.ones(core, np.int64)
    with progress.task("Building the family's tree", core - 1) as advance:
        for done in range(0, core - 1, 500):
            average_linkage(condensed, sizes, merges, distances, done, min(done + 500, core - 1))
            advance(500)
    return order[merges], distances


def _divergence(equilibrium: Equilibrium, site_rates: NDArray[np.float64] | None) -> tuple[list[float], list[float]]:
    """Times, in substitutions per site, and the rising mean distance of a sequence from its ancestor that long ago.

    The curve ends where it has covered 99 % of the way to unrelated sequences; more distant rows are put there.
    """
    from ..engine.draws import poisson_counts

    sampler, start, sites = equilibrium.sampler, equilibrium.probes, site_choice(site_rates)
    change_probability, chains = equilibrium.change_probability(sites), start.copy()
    unrelated = np.mean([(start != np.roll(start, shift, axis=0)).mean() for shift in range(1, 9)])
    times, distances, updates = [0.0], [0.0], 0.0
    while distances[-1] < 0.99 * unrelated and updates < min(equilibrium.burn_in, 128):
        step, purpose = max(0.1, updates / 4), f"divergence {updates}"
        counts = poisson_counts(np.full(len(chains), step * sampler.length), streams.uniforms(1, purpose, len(chains)))
        sampler.advance(chains, counts, streams.stream_keys(0, purpose, len(chains)), sites)
        updates += step
        if (distance := float((chains != start).mean())) > distances[-1]:
            times.append(updates * change_probability)
            distances.append(distance)
    return times, distances


def _join(
    merges: NDArray[np.int64], distances: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]]:
    """Each node's parent, its distance, and the pairs of rows that meet there. The root is first, and row 0 last."""
    from scipy.cluster.hierarchy import DisjointSet

    rows, order = len(merges) + 1, np.argsort(distances, kind="stable")
    clusters, top = DisjointSet(range(rows)), list(range(rows))
    parents, pairs = np.full(2 * rows - 1, 2 * rows - 1), np.zeros(2 * rows - 1, np.int64)
    for node, (first, second) in enumerate(merges[order].tolist(), rows):
        parents[top[clusters[first]]] = parents[top[clusters[second]]] = node
        pairs[node] = clusters.subset_size(first) * clusters.subset_size(second)
        clusters.merge(first, second)
        top[clusters[first]] = node
    return (2 * rows - 2 - parents)[::-1], np.append(np.zeros(rows), distances[order])[::-1], pairs[::-1]
