"""`pottsbench ccmgen`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ... import core, synth
from ...core.equilibrium import Equilibrium
from ...core.io.alignments import renderer_for
from ...core.io.files import write_text
from ...engine.streams import resolve_seed
from ...synth.ccmgen import ccmgen_root, ccmgen_sample
from ...synth.diversity import NeffCCMgen
from ..display import show, working
from ..options import check_output_file, refuse
from .parser import Parser, positive, read_family

_OF_THE_ALIGNMENT = -1.0


def _parse(words: Sequence[str]) -> Namespace:
    parser = Parser("ccmgen", "Sample sequences from a Potts model, with CCMgen's flags and units.")
    parser.add_argument("rawfile", type=Path)
    parser.add_argument("outalnfile", type=Path)
    parser.add_argument("--alnfile", type=Path, help="supplies N, Neff and gaps")
    parser.add_argument("--num-sequences", type=positive, help="by default that of --alnfile, or 1024")
    tree, rate, root, start = (
        parser.add_mutually_exclusive_group(required=required) for required in (True, False, False, False)
    )
    tree.add_argument("--tree-newick", dest="tree")
    tree.add_argument("--tree-binary", dest="tree", action="store_const", const="binary")
    tree.add_argument("--tree-star", dest="tree", action="store_const", const="star")
    tree.add_argument("--mcmc-sampling", action="store_true")
    rate.add_argument("--mutation-rate", type=float, help="Gibbs updates per site")
    rate.add_argument("--mutation-rate-neff", type=float, nargs="?", const=_OF_THE_ALIGNMENT)
    root.add_argument("--seq0-mrf", type=int, help="the root is poly-alanine after this many sweeps; 10 by default")
    root.add_argument("--seq0-file", type=Path)
    for name in ("random-gapped", "random", "aln"):
        start.add_argument(f"--mcmc-sample-{name}", dest="start", action="store_const", const=name)
    parser.add_argument("--mcmc-burn-in", type=positive, help="sweeps; 500 by default")
    flags = parser.parse_args(words)
    for_trees = (flags.mutation_rate, flags.mutation_rate_neff, flags.seq0_mrf, flags.seq0_file)
    if any(value is not None for value in (for_trees if flags.mcmc_sampling else (flags.start, flags.mcmc_burn_in))):
        parser.error("the flags for trees and those for --mcmc-sampling cannot be mixed")
    if flags.tree and for_trees[:2] == (None, None):
        parser.error("a tree needs --mutation-rate or --mutation-rate-neff")
    if not flags.alnfile and (
        flags.mutation_rate_neff == _OF_THE_ALIGNMENT or (flags.mcmc_sampling and flags.start != "random")
    ):
        parser.error("this needs --alnfile, for its Neff or its gaps")
    return flags


def run(words: Sequence[str]) -> None:
    flags = _parse(words)
    check_output_file(flags.outalnfile, flags.rawfile, flags.alnfile, flags.seq0_file)
    render, seed = renderer_for(flags.aln_format), resolve_seed(flags.seed)
    with working(flags.num_threads):
        model = core.read_model(flags.rawfile).with_alphabet(core.PROTEIN)
        family = flags.alnfile and read_family(flags.alnfile, flags)
        if family:
            if family.numbering.span != model.numbering.span:
                raise refuse(
                    f"{flags.alnfile} has {family.numbering.span} columns, but the model {model.numbering.span}"
                )
            model = model.select_sites(np.isin(model.numbering.columns, family.numbering.columns))
            family = family.restricted_to(model.numbering)
        count = flags.num_sequences or (len(family) if family else 1024)
        if flags.mcmc_sampling:
            gapped = None if flags.start == "random" else family
            rows = ccmgen_sample(model, count, flags.mcmc_burn_in or 500, seed, gapped, flags.start == "aln")
            figures = {}
        else:
            data = _evolve(
                flags, model, family, count if flags.tree in ("star", "binary") else flags.num_sequences, seed
            )
            rows, figures = data.alignment, {"mutation_rate": data.record["rate"] / data.record["change_probability"]}
        write_text(flags.outalnfile, render(rows))
        figures = {"n": len(rows), "neff": core.neff_ccmgen(rows), **figures, "seed": seed}
    show(figures, as_json=False)


def _evolve(
    flags: Namespace, model: core.PottsModel, family: core.Alignment | None, count: int | None, seed: int
) -> synth.DataSet:
    if flags.seq0_file:
        root = core.read_alignment(flags.seq0_file, core.PROTEIN)
    else:
        root = ccmgen_root(model, seed, 10 if flags.seq0_mrf is None else flags.seq0_mrf)
    rate = diversity = None
    if flags.mutation_rate is not None:
        rate = flags.mutation_rate * Equilibrium.of(model).change_probability()
    elif family and flags.mutation_rate_neff == _OF_THE_ALIGNMENT:
        diversity = NeffCCMgen.of(family)
    else:
        diversity = NeffCCMgen(flags.mutation_rate_neff)
    return synth.Scenario(core.Truth(model), flags.tree, count, rate, diversity, options={"root": root})(seed)
