"""`pottsbench ccmpred`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ... import core, infer
from ...core.io import ccmpred, mat
from ...core.io.files import write_bytes, write_text
from ..display import show, tell, working
from ..options import check_output_file
from .parser import Parser, positive, read_family

_TUNING = [
    *("--lbfgs-ftol", "--lbfgs-max-linesearch", "--lbfgs-maxcor", "--nr-markov-chains", "--alpha0", "--decay-start"),
    *("--decay-rate", "--decay-type", "--maxit", "--epsilon", "--convergence_prev", "--plot-opt-progress"),
]
_TUNING_SWITCHES = ["--no-decay", "--early-stopping"]
_PSEUDOCOUNTS = ["--pc-submat", "--pc-constant", "--pc-none"]


def _parse(words: Sequence[str]) -> Namespace:
    parser = Parser("ccmpred", "Infer couplings and contacts, with CCMpredPy's flags and units.")
    add = parser.add_argument
    add("alnfile", type=Path)
    add("-m", "--mat-file", type=Path)
    add("-b", "--write-binary-raw", type=Path)
    add("--apc", type=Path)
    add("--entropy-correction", type=Path)
    add("-i", "--init-from-raw", type=Path)
    add("--pdb-file", type=Path)
    add("--contact-threshold", type=float, default=8)
    add("--gibbs_steps", type=positive, default=1)
    add("--wt-cutoff", type=float, default=0.8)
    add("--reg-lambda-single", type=float, default=10)
    add("--reg-lambda-pair-factor", type=float, default=0.2)
    add("--pc-single-count", type=float, default=1)
    add("--pc-pair-count", type=float, default=1)
    for choices in (
        ["--ofn-pll", "--ofn-cd"],
        ["--wt-simple", "--wt-uniform"],
        ["--v-center", "--v-zero"],
        ["--pc-uniform", *_PSEUDOCOUNTS],
    ):
        group = parser.add_mutually_exclusive_group()
        for name in choices:
            group.add_argument(name, action="store_true")
    local_scores = ("--compute-omes", "--omes-fodoraldrich", "--compute-mi", "--mi-normalized", "--mi-pseudocounts")
    for name in ("--no-logo", "--do-not-optimize", "--persistent", *local_scores):
        add(name, action="store_true")
    for name in _TUNING + _TUNING_SWITCHES:
        add(name, dest=name, action="store" if name in _TUNING else "store_true", help="accepted, and not needed")
    flags = parser.parse_args(words)
    if not (flags.mat_file or flags.write_binary_raw):
        parser.error("nothing would be written; give -m or -b")
    if not flags.mat_file and (flags.apc or flags.entropy_correction or flags.compute_mi or flags.compute_omes):
        parser.error("--apc, --entropy-correction, --compute-mi and --compute-omes need -m")
    if flags.do_not_optimize and not (flags.init_from_raw or flags.compute_mi or flags.compute_omes):
        parser.error("--do-not-optimize needs -i")
    return flags


def _note_unused(flags: Namespace) -> None:
    unused = [name for name in _TUNING + _TUNING_SWITCHES if vars(flags)[name]]
    if unused := unused + ["-i"] * bool(flags.init_from_raw and not flags.do_not_optimize):
        tell(f"note: our optimiser needs no tuning and stops when it has converged, so it ignores {', '.join(unused)}.")
    if flags.pc_submat or flags.pc_constant or flags.pc_none or (flags.pc_single_count, flags.pc_pair_count) != (1, 1):
        tell("note: the --pc flags are ignored; one uniform pseudocount is used.")


def _methods(flags: Namespace, length: int) -> dict[str, tuple[Any, dict[str, Any]]]:
    """By what each adds to the matrices' names."""
    local: dict[str, tuple[Any, dict[str, Any]]] = {}
    if flags.compute_omes:
        local["omes_fa" if flags.omes_fodoraldrich else "omes"] = "omes", {"fodor_aldrich": flags.omes_fodoraldrich}
    if flags.compute_mi:
        name = "mi_pc" if flags.mi_pseudocounts else "nmi" if flags.mi_normalized else "mi"
        local[name] = (
            "mi",
            {"gaps": "state", "normalised": flags.mi_normalized, "pseudocounts": float(flags.mi_pseudocounts)},
        )
    penalty = flags.reg_lambda_pair_factor * (length - 1)
    if flags.do_not_optimize and flags.init_from_raw:

        def stored(rows: core.Alignment) -> core.PottsModel:
            model = core.read_model(flags.init_from_raw)
            return model.select_sites(np.isin(model.numbering.columns, rows.numbering.columns))

        return local | {"": (stored, {})}
    if local and not flags.write_binary_raw:
        return local
    if flags.ofn_cd:
        return local | {
            "": ("pcd", {"coupling_penalty": penalty / 2, "persistent": flags.persistent, "sweeps": flags.gibbs_steps})
        }
    fields = {"field_penalty": flags.reg_lambda_single, "centred_fields": not flags.v_zero}
    return local | {"": ("plm", {"coupling_penalty": penalty, **fields})}


def run(words: Sequence[str]) -> None:
    flags = _parse(words)
    matrices = {"none": flags.mat_file, "apc": flags.apc, "entropy": flags.entropy_correction}
    for output in filter(None, [*matrices.values(), flags.write_binary_raw]):
        check_output_file(output, flags.alnfile, flags.pdb_file)
    _note_unused(flags)
    with working(flags.num_threads):
        family = read_family(flags.alnfile, flags).without_empty_columns()
        family = replace(
            family, given_weights=np.ones(len(family)) if flags.wt_uniform else family.weights_at(flags.wt_cutoff)
        )
        mask = flags.pdb_file and core.read_structure(flags.pdb_file).contact_map(family).within(
            flags.contact_threshold
        )
        for name, (method, parameters) in _methods(flags, family.length).items():
            fitted = infer.fit(
                family, method, mask=mask if method in ("plm", "pcd") else None, seed=flags.seed, **parameters
            )
            if flags.write_binary_raw and not name:
                write_bytes(flags.write_binary_raw, ccmpred.render_braw(fitted.model))
            for correction, path in matrices.items():
                if path:
                    write_text(
                        path.with_suffix(f".{name}{path.suffix}") if name else path,
                        mat.render(fitted.predict(correction)),
                    )
            show(fitted.details, as_json=False)
