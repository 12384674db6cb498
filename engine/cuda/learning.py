"""A likelihood fit's chains, counts and parameters on the GPU. Only keys and weights cross over at each step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backend import WEIGHT_UNIT, Moments, Rates, Workspace
from ..learning import step_pair
from ..sampler import Keys, Sequences, SiteChoice
from .gibbs import DeviceModel
from .launch import THREADS, cuda, gpu_kernel, launch, on_gpu, require_room, upload
from .statistics import count_pairs, sum_energies

_step_pair = on_gpu(step_pair)


@gpu_kernel
def find_shortfall(sites: Any, counts: Any, shortfall: Any) -> None:
    """`counts` are of each site with itself."""
    site, a = cuda.grid(1) // sites.shape[1], cuda.grid(1) % sites.shape[1]
    if site < sites.shape[0]:
        shortfall[site, a] = sites[site, a] - counts[site, a, a] / WEIGHT_UNIT


@gpu_kernel
def step_couplings(
    couplings: Any,
    joint: Any,
    counts: Any,
    sites: Any,
    shortfall: Any,
    pairs: Any,
    penalties: Any,
    rate: Any,
    damping: Any,
    steps: Any,
    mean_fields: Any,
) -> None:
    pair = cuda.grid(1)
    if pair < pairs.shape[0]:
        i, j = pairs[pair, 0], pairs[pair, 1]
        _step_pair(
            couplings[pair],
            joint[pair],
            counts[pair],
            sites,
            shortfall,
            i,
            j,
            penalties[pair],
            rate,
            damping,
            steps[pair],
            mean_fields[pair],
        )


@gpu_kernel
def step_fields(
    fields: Any,
    sites: Any,
    shortfall: Any,
    starts: Any,
    neighbours: Any,
    edge_pairs: Any,
    mean_fields: Any,
    rate: Any,
    damping: Any,
) -> None:
    site, a = cuda.grid(1) // sites.shape[1], cuda.grid(1) % sites.shape[1]
    if site < sites.shape[0]:
        for edge in range(starts[site], starts[site + 1]):
            fields[site, a] -= mean_fields[edge_pairs[edge], 0 if site < neighbours[edge] else 1, a]
        fields[site, a] += rate * shortfall[site, a] / (sites[site, a] + damping)


@gpu_kernel
def add_to(total: Any, values: Any, restart: bool) -> None:
    index = cuda.grid(1)
    if index < total.shape[0]:
        total[index] = values[index] if restart else total[index] + values[index]


class CudaWorkspace(Workspace):
    def __init__(self, target: Moments, arrays: dict[str, Any]) -> None:
        (length, states), chains = target.sites.shape, arrays["chains"]
        require_room(8 * target.joint.nbytes + 2 * chains.nbytes, f"a fit with L = {length} and {len(chains):,} chains")
        self._pair_count, self._chain_count = len(target.pairs), len(chains)
        self._model = DeviceModel(arrays["fields"], target.pairs, arrays["couplings"])
        self._sites, self._pairs, self._joint, self._penalties = map(upload, target)
        self._columns, self._sums = upload(chains.T), [upload(arrays[name]) for name in ("field_sum", "coupling_sum")]
        self._own_pairs = upload(np.repeat(np.arange(length, dtype=np.int32)[:, None], 2, axis=1))
        cutoffs, aliases = SiteChoice.with_rates(np.ones(length))
        self._any_site = upload(cutoffs), upload(aliases)
        blocks = self._joint.shape
        self._counts = cuda.device_array(blocks, np.int32)
        self._site_counts = cuda.device_array((length, states, states), np.int32)
        self._steps = cuda.device_array(blocks, np.float32)
        self._mean_fields = cuda.device_array((blocks[0], 2, states), np.float32)
        self._shortfall = cuda.device_array((length, states), np.float32)
        self._changes = cuda.device_array(len(chains), np.int64)
        self._energies = cuda.device_array(len(chains), np.float64)

    def arrays(self) -> dict[str, Any]:
        return {
            "fields": self._model.fields.copy_to_host(),
            "couplings": self._model.couplings.copy_to_host()[: self._pair_count],
            "chains": np.ascontiguousarray(self._columns.copy_to_host().T),
            "field_sum": self._sums[0].copy_to_host(),
            "coupling_sum": self._sums[1].copy_to_host()[: self._pair_count],
        }

    def sweep(self, sweeps: int, keys: Keys, start: Sequences | None = None) -> None:
        if start is not None:
            self._columns = upload(start.T)
        counts = upload(np.full(len(keys), sweeps * self._model.length))
        self._model.update(self._columns, counts, upload(keys), self._any_site, True, self._changes)

    def energies(self) -> NDArray[np.float64]:
        model = self._model.fields, self._pairs, self._model.couplings, self._pair_count
        launch(sum_energies, self._chain_count, self._columns, *model, self._energies)
        return self._energies.copy_to_host()

    def update(self, weights: NDArray[np.float64], rates: Rates) -> None:
        model, units = self._model, upload(np.rint(weights * WEIGHT_UNIT).astype(np.int32))
        coupling_rate, field_rate, damping = map(np.float32, rates)
        launch(count_pairs, model.length * THREADS, self._columns, units, self._own_pairs, self._site_counts)
        launch(find_shortfall, self._sites.size, self._sites, self._site_counts, self._shortfall)
        launch(count_pairs, self._pair_count * THREADS, self._columns, units, self._pairs, self._counts)
        statistics = self._joint, self._counts, self._sites, self._shortfall, self._pairs, self._penalties
        launch(
            step_couplings,
            self._pair_count,
            model.couplings,
            *statistics,
            coupling_rate,
            damping,
            self._steps,
            self._mean_fields,
        )
        graph = model.starts, model.neighbours, model.edge_pairs
        launch(
            step_fields,
            self._sites.size,
            model.fields,
            self._sites,
            self._shortfall,
            *graph,
            self._mean_fields,
            field_rate,
            damping,
        )
        model.laid_out_for = None

    def add_to_sums(self, restart: bool) -> None:
        for total, own in zip(self._sums, (self._model.fields, self._model.couplings), strict=True):
            launch(add_to, total.size, total.reshape(total.size), own.reshape(own.size), restart)
