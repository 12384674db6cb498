"""Methods that maximise Σ_n w_n ln P(x_n) − coupling_penalty·Σ_{i<j} ‖J_ij‖², on one learning loop.

The fields are free, so each model reproduces the site frequencies.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import Alignment, Alphabet, PottsbenchError, PottsModel
from ..core.statistics import all_pairs, site_frequencies
from ..engine.backend import Device, Moments
from ..engine.streams import resolve_seed, weighted
from .contract import Inference, Mask, pairs_of
from .learning import Schedule, learn, moments
from .reduction import Reduction
from .registry import Plugin

_MI3 = Schedule(chains=10_000, sweeps=1, tolerance=0.015, max_steps=1550, updates=2, keep_start=True)


def pcd(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
    coupling_penalty: float | None = None,
    persistent: bool = True,
    chains: int = 2000,
    sweeps: int = 1,
    tolerance: float = 0.025,
    max_steps: int = 3150,
    device: Device = "cpu",
) -> Inference:
    """Persistent contrastive divergence, with CCMpredPy's penalty of 0.1·(L − 1).

    Unless `persistent`, it is plain contrastive divergence: the chains restart from data rows at every step.
    """
    penalty = 0.1 * (alignment.length - 1) if coupling_penalty is None else coupling_penalty
    rows = alignment if persistent else _with_gaps_filled(alignment, seed)
    schedule = Schedule(chains, sweeps, tolerance, max_steps, device=device, restart_from=None if persistent else rows)
    return learn(rows.alphabet, moments(rows, pairs_of(rows, mask), penalty), schedule, seed, checkpoint)


def bm(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
    coupling_penalty: float = 1.5,
    chains: int = 2000,
    sweeps: int = 2,
    rate: float = 0.1,
    tolerance: float = 0.015,
    max_steps: int = 3150,
    device: Device = "cpu",
) -> Inference:
    """Boltzmann learning: little penalty, and chains that are kept near equilibrium."""
    target = moments(alignment, pairs_of(alignment, mask), coupling_penalty)
    return learn(
        alignment.alphabet,
        target,
        Schedule(chains, sweeps, tolerance, max_steps, rate, device=device),
        seed,
        checkpoint,
    )


def mi3(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
    coupling_penalty: float = 0.1,
    states: int | None = None,
    chains: int = _MI3.chains,
    sweeps: int = _MI3.sweeps,
    updates: int = _MI3.updates,
    rate: float = _MI3.rate,
    tolerance: float = _MI3.tolerance,
    max_steps: int = _MI3.max_steps,
    device: Device = "cpu",
) -> Inference:
    """Mi3's quasi-Newton fit: up to `updates` steps from each sample, by reweighting it.

    As in Mi3, the model's chains start from independent sites at the data's frequencies. A close fit to a conserved
    family can have a spurious mode, which holds chains that start from uniform letters.

    states: first merge each site's letters into this many classes, keeping their mutual information.
    """
    reduction = None if states is None else Reduction.by_mutual_information(alignment, states)
    rows = reduction.apply(alignment) if reduction else alignment
    schedule = Schedule(chains, sweeps, tolerance, max_steps, rate, updates, device, keep_start=True)
    result = learn(rows.alphabet, moments(rows, pairs_of(rows, mask), coupling_penalty), schedule, seed, checkpoint)
    if not (reduction and result.model):
        return result
    model = reduction.expand(result.model)
    model.measured["start"] = reduction.frequencies
    return Inference(reduction.scores(result.model), model, result.diagnostics)


class MarginalsFit(NamedTuple):
    model: PottsModel
    details: dict[str, Any]


def fit_marginals(
    marginals: NDArray[np.floating],
    alphabet: Alphabet | str,
    *,
    seed: int | None = None,
    checkpoint: Path | None = None,
    **schedule: Any,
) -> MarginalsFit:
    """`mi3` on pair frequencies in Mi3's layout, shape (L(L − 1)/2, q²), with no penalty.

    schedule: any of chains, sweeps, updates, rate, tolerance, max_steps and device.
    """
    letters = alphabet.letters if isinstance(alphabet, Alphabet) else alphabet
    alphabet = Alphabet.of(alphabet)
    states, length = len(alphabet), round((1 + (1 + 8 * len(marginals)) ** 0.5) / 2)
    if marginals.shape != (length * (length - 1) // 2, states**2) or length < 2:
        raise PottsbenchError(
            f"marginals of shape {marginals.shape} are not (L(L − 1)/2, {states**2}), for {states} letters"
        )
    # Mi3's alphabets often start with the gap, which ours have last.
    order = [letters.upper().index(letter) for letter in alphabet.letters] if "-" in letters else list(range(states))
    joint = np.ascontiguousarray(marginals.reshape(-1, states, states)[:, order][:, :, order], np.float32)
    pairs, sites = all_pairs(length), np.vstack([joint[0].sum(axis=1), joint[: length - 1].sum(axis=1)])
    margins = np.stack([joint.sum(axis=2), joint.sum(axis=1)], axis=1)
    if not (
        joint.min() >= 0
        and sites.min() > 0
        and np.allclose(sites[pairs], margins, atol=1e-3)
        and np.allclose(sites.sum(axis=1), 1, atol=1e-3)
    ):
        raise PottsbenchError(
            "marginals must sum to 1 for each pair, and give each site one set of frequencies above 0"
        )
    target = Moments(sites, pairs, joint, np.zeros(len(pairs), np.float32))
    if unknown := schedule.keys() - vars(_MI3).keys():
        raise PottsbenchError(f"a fit to marginals has no parameter {unknown.pop()!r}")
    seed, schedule = resolve_seed(seed), Plugin.find("method", mi3).checked(schedule)
    result = learn(alphabet, target, replace(_MI3, **schedule), seed, checkpoint)
    assert result.model is not None
    return MarginalsFit(result.model, {"method": "mi3", "parameters": schedule, "seed": seed, **result.diagnostics})


def _with_gaps_filled(alignment: Alignment, seed: int) -> Alignment:
    """Missing letters are drawn from their column's frequencies."""
    codes, states = alignment.codes.copy(), len(alignment.alphabet)
    for site, shares in enumerate(site_frequencies(alignment, alignment.weights)):
        missing = codes[:, site] == states
        codes[missing, site] = weighted(seed, f"fill {site}", missing.sum(), shares)
    return replace(alignment, codes=codes, given_weights=alignment.weights)
