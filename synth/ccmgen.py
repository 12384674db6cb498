"""CCMgen's ways of starting chains, for reproducing its paper and for running its command lines."""

from dataclasses import replace

import numpy as np

from ..core import Alignment, Model, progress
from ..core.equilibrium import random_rows
from ..engine.streams import integers, stream_keys


def ccmgen_root(model: Model, seed: int, sweeps: int = 10) -> Alignment:
    """The first letter, alanine in a protein, at every site; then a few sweeps."""
    root = np.zeros((1, model.length), np.uint8)
    model.sampler.sweep(root, sweeps, stream_keys(seed, "root", 1))
    return Alignment(root, model.alphabet, numbering=model.numbering)


def ccmgen_sample(
    model: Model, count: int, sweeps: int, seed: int, family: Alignment | None = None, from_rows: bool = False
) -> Alignment:
    """Chains from random letters, or `from_rows` of the family. Each ends with the gaps of one random row of it."""
    chains = random_rows(model.sampler, count, seed, "sample")
    real = family and family.select_rows(integers(seed, "gaps", count, len(family)))
    if real and from_rows:
        chains = np.where(real.gaps, chains, real.codes)
    with progress.task("Sampling", chains.size * sweeps) as advance:
        model.sampler.sweep(chains, sweeps, stream_keys(seed, "sample", count), advance)
    rows = Alignment(chains, model.alphabet, numbering=model.numbering)
    return replace(rows, codes=np.where(real.gaps, model.alphabet.gap, chains)) if real else rows
