"""Evolution along a tree, and independent samples."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Model, PottsbenchError, Tree, Truth, as_tree, progress
from ..core.equilibrium import LONGEST_BURN_IN, Equilibrium
from ..core.errors import require_at_least, require_memory
from ..engine import streams
from ..engine.sampler import Sampler, SiteChoice
from .dataset import DataSet
from .diversity import Diversity, calibrate

_logger = logging.getLogger(__name__)

MAX_UPDATES = 1e13
"""Days of work; a request for more is a slip of the finger."""
SPACING = 64

_DEEP = 200  # generations
_NARROW = 256  # rows
_UNMIXED = f"chains of this model have not mixed after {LONGEST_BURN_IN:,} sweeps"


def sample(
    source: Truth | Model,
    count: int,
    *,
    sweeps: int | None = None,
    chains: int | None = None,
    spacing: int = SPACING,
    device: str = "cpu",
    seed: int | None = None,
) -> DataSet:
    """Draw independent sequences at equilibrium. The burn-in is measured, unless `sweeps` sets it.

    chains: burn in only this many, and take rows along them, at most `spacing` sweeps apart. That bounds the cost of
        a model that mixes slowly, but its rows then share their chain's subfamily.
    """
    truth, seed = Truth.of(source), streams.resolve_seed(seed)
    if chains and device != "cpu":
        raise PottsbenchError("a GPU needs many chains at once, so it takes no limit on them")
    sampler, equilibrium = truth.model.sampler_on(device), Equilibrium.of(truth.model, sweeps)
    record = {"device": device, "seed": seed, "sweeps": equilibrium.burn_in, "mixed": equilibrium.mixed}
    if chains:
        codes = equilibrium.extend(equilibrium.draw(min(chains, count), seed, "sample"), count, spacing, seed, "sample")
        record |= {"chains": chains, "spacing": spacing}
    elif equilibrium.mixed is False:
        raise PottsbenchError(f"{_UNMIXED}, so it has no checked equilibrium; to sample it anyway, set --sweeps")
    else:
        codes = equilibrium.draw(count, seed, "sample", sampler)
    return DataSet(Alignment(codes, truth.model.alphabet, numbering=truth.model.numbering), truth, None, record)


def typical_rows(source: Truth | Model, count: int, seed: int) -> Alignment:
    """Quick samples for a test set: 64 sweeps fold a lattice protein, and give a slow model's long-lived states."""
    return sample(source, count, sweeps=SPACING, chains=256, spacing=4, seed=seed).alignment


def evolve(
    source: Truth | Model,
    tree: Tree | Any,
    *,
    rate: float | None = None,
    diversity: Diversity | None = None,
    root: Alignment | str | None = None,
    gamma: float | None = None,
    site_rates: NDArray[np.float64] | None = None,
    ancestors: bool = False,
    sweeps: int | None = None,
    device: str = "cpu",
    seed: int | None = None,
) -> DataSet:
    """Evolve a root down the tree, with Gibbs updates arriving at every site as a Poisson process.

    tree: ours, DendroPy's or ete3's.
    rate: substitutions per site, at equilibrium, per unit of branch length. It is 1 unless given, or found
        by search to meet a `diversity` within 1 %.
    root: one sequence. By default it is drawn at equilibrium, after a measured burn-in or `sweeps`.
    site_rates: how often each site is updated, relative to the others. `gamma` draws them, with that shape.
    ancestors: keep the inner nodes' sequences too, and name those nodes in the tree.
    device: `cpu` or `cuda`, for the branches. The root and the model's own measures always come from the CPU.
    """
    if rate is not None and diversity is not None:
        raise PottsbenchError("give a rate or a diversity, not both")
    rate = 1.0 if rate is None else rate
    require_at_least("the rate", rate, 0)
    truth, seed = Truth.of(source), streams.resolve_seed(seed)
    model, tree = truth.model, as_tree(tree).with_named_ancestors() if ancestors else as_tree(tree)
    if gamma is not None:
        site_rates = gamma_rates(gamma, model.length, seed)
    if site_rates is not None and np.shape(site_rates) != (model.length,):
        raise PottsbenchError(f"{model.length} sites need as many rates, not {np.size(site_rates)}")
    sites = site_choice(site_rates)
    require_memory(len(tree.parents) * (5 * model.length + 300), f"evolving N = {len(tree):,} leaves")
    sampler = model.sampler_on(device)
    given_root = None if root is None else _root_codes(root, model)
    equilibrium = Equilibrium.of(model, sweeps)
    if equilibrium.mixed is False and root is None:
        _logger.warning("%s; the root is a long-lived state, which may not be typical of its equilibrium.", _UNMIXED)
    start = equilibrium.draw(1, seed, "root")[0] if given_root is None else given_root
    change_probability = equilibrium.change_probability(sites)
    walk, names = _Walk((model.sampler, sampler), tree, start, sites, seed, change_probability), tuple(tree.leaf_names)

    def leaves(history: _History) -> Alignment:
        return Alignment(history.sequences[tree.leaves], model.alphabet, names, model.numbering)

    asked: dict[str, Any] = {}
    if diversity:
        typical = equilibrium.extend(equilibrium.probes, min(len(tree), 2048), 8, seed, "saturation")
        limit = diversity.saturation(Alignment(typical, model.alphabet), len(tree))
        shortfall = diversity.sign * (1 - limit / diversity.value)
        # Following a slow model all the way to its equilibrium is worth it only if the target may lie there.
        updates = equilibrium.burn_in if shortfall < 0.03 else min(equilibrium.burn_in, 16)
        with progress.task(f"Searching for {diversity}"):
            rate = calibrate(
                diversity,
                lambda rate: diversity.measure(leaves(walk.at(rate))),
                *_search_range(tree, updates * change_probability),
                limit,
            )
        asked = {"asked": {diversity.name: diversity.value}, "near_saturation": shortfall > -0.02}
        if asked["near_saturation"]:
            _logger.warning("%s is within 2 %% of the equilibrium's, so it says little about the rate.", diversity)
    history = walk.at(rate)
    record = {
        "device": device,
        "seed": seed,
        "sweeps": equilibrium.burn_in,
        "mixed": equilibrium.mixed,
        "root": Alignment(start[None], model.alphabet, numbering=model.numbering).rows()[0],
        "root_was_given": root is not None,
        "rate": rate,
        **asked,
        **({} if site_rates is None else {"gamma": gamma, "site_rates": site_rates.tolist()}),
        "change_probability": change_probability,
        "updates": history.updates,
        "substitutions": history.substitutions,
    }
    if not ancestors:
        return DataSet(leaves(history), truth, tree, record)
    inner_names = [tree.labels[node] for node in tree.inner_nodes.tolist()]
    inner = Alignment(history.sequences[tree.inner_nodes], model.alphabet, inner_names, model.numbering)
    return DataSet(leaves(history), truth, tree, record, inner)


def gamma_rates(shape: float, length: int, seed: int) -> NDArray[np.float64]:
    """Rates from a gamma distribution, scaled to a mean of 1. A smaller `shape` varies them more."""
    from scipy.special import gammaincinv

    require_at_least("the gamma shape", shape, 0.05)
    rates = gammaincinv(shape, streams.uniforms(seed, "site rates", length))
    return np.round(rates / rates.mean(), 6)


def site_choice(rates: NDArray[np.float64] | None) -> SiteChoice | None:
    if rates is not None and not (np.isfinite(rates).all() and rates.min() >= 0 and rates.max() > 0):
        raise PottsbenchError("site rates must be numbers of 0 or more, and not all 0")
    return None if rates is None else SiteChoice.with_rates(rates)


def _search_range(tree: Tree, forgetting: float) -> tuple[float, float]:
    """A modest rate, and one at which a typical leaf's branch has `forgetting` substitutions per site."""
    tips = tree.lengths[tree.leaves]
    branches = tips[tips > 0] if tips.any() else tree.lengths[tree.lengths > 0]
    if len(branches) == 0:
        return 1.0, 1.0
    # A tree of very short twigs would otherwise set a rate at which its long branches take for ever.
    typical = max(float(np.median(branches)), float(np.cumsum(tree.lengths)[-1]) / len(tree.lengths) / 2)
    first, last = (float(f"{rate:.3g}") for rate in (0.5 / tree.depths.max(), forgetting / typical))
    return min(first, last), last


def _root_codes(root: Alignment | str, model: Model) -> NDArray[np.uint8]:
    rows = [root] if isinstance(root, str) else root.rows()
    if len(rows) != 1:
        raise PottsbenchError(f"the root must be one sequence, not {len(rows)}")
    codes = Alignment.from_rows(rows, ["root"], model.alphabet).codes[0]
    if len(codes) == model.numbering.span:
        codes = codes[model.numbering.columns]
    if len(codes) != model.length:
        raise PottsbenchError(f"the root has {len(codes)} columns, but the model has {model.numbering.span}")
    if (is_missing := codes == len(model.alphabet)).any():
        column = model.numbering.columns[is_missing.argmax()] + 1
        raise PottsbenchError(f"the root has a gap or an unknown letter in column {column}")
    return codes


@dataclass(frozen=True)
class _History:
    sequences: NDArray[np.uint8]  # of every node
    updates: int
    substitutions: int


class _Walk:
    """One root and one stream for each branch. A higher rate only appends updates to the streams."""

    def __init__(
        self,
        samplers: tuple[Sampler, Sampler],
        tree: Tree,
        root: NDArray[np.uint8],
        sites: SiteChoice | None,
        seed: int,
        change_probability: float,
    ) -> None:
        self._tree, self._root, self._sites = tree, root, sites
        on_cpu, self._wide = samplers
        # Each generation waits for the last, and a GPU takes far longer than the CPU to start on a few rows.
        self._narrow = on_cpu if len(tree.generations) > _DEEP else self._wide
        self._keys = streams.stream_keys(seed, "branch", len(tree.parents))
        self._quantiles = streams.uniforms(seed, "updates", len(tree.parents))
        self._updates_per_rate = tree.lengths * (len(root) / change_probability)

    def at(self, rate: float) -> _History:
        from ..engine.draws import poisson_counts

        means = self._updates_per_rate * rate
        if means.sum() > MAX_UPDATES:
            raise PottsbenchError(
                f"the rate {rate:g} asks for {means.sum():.1e} updates; the limit is {MAX_UPDATES:.0e}"
            )
        counts = poisson_counts(means, self._quantiles)
        sequences = np.empty((len(counts), len(self._root)), np.uint8)
        sequences[0], substitutions = self._root, 0
        with progress.task("Evolving", int(counts.sum())) as advance:
            for nodes in self._tree.generations:
                rows = sequences[self._tree.parents[nodes]]
                sampler = self._narrow if len(nodes) < _NARROW else self._wide
                substitutions += sampler.advance(rows, counts[nodes], self._keys[nodes], self._sites, advance)
                sequences[nodes] = rows
        return _History(sequences, int(counts.sum()), substitutions)
