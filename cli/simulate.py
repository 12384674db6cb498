"""Commands that make models and sequences."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from .display import show, working
from .options import (
    AS_IT_IS,
    Chain,
    ContactCutoff,
    Count,
    Gaps,
    Json,
    MinSeparation,
    Output,
    Reading,
    Seed,
    Settings,
    Sweeps,
    Threads,
    at_most_one,
    check_output_file,
    parse_settings,
    refuse,
)

if TYPE_CHECKING:
    from ..core import Alignment, Tree

_DEFAULT_LEAVES = 1000


def fit(
    alignment: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="The model: `.npz`, or CCMpred's `.braw`.")],
    method: str = "pcd",
    settings: Settings = (),
    structure: Path | None = None,
    chain: Chain = None,
    cutoff: float | None = None,
    contact_cutoff: ContactCutoff = 8.0,
    min_separation: MinSeparation = 6,
    gaps: Gaps = "missing",
    reading: Reading = AS_IT_IS,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Fit a Potts model to an alignment. With a structure, it is a masked truth.

    Parameters
    ----------
    method
        Any method that yields a model.
    structure
        A PDB or mmCIF file. Only columns that are close in it are coupled.
    cutoff
        How close, in Å; 12 by default.
    """
    from .. import core, synth
    from ..core.io.models import check_model_path
    from ..synth.fitted import MASK_CUTOFF

    if structure is None and (cutoff, chain) != (None, None):
        raise refuse("--cutoff and --chain need a --structure")
    check_output_file(output, alignment, structure)
    with working(threads):
        family = reading.read(alignment).with_gaps_as(gaps)
        check_model_path(output, family.alphabet)
        truth = synth.fitted_truth(
            family,
            structure and core.read_structure(structure, chain),
            cutoff=MASK_CUTOFF if cutoff is None else cutoff,
            contact_cutoff=contact_cutoff,
            min_separation=min_separation,
            method=method,
            seed=seed,
            **parse_settings(settings),
        )
        core.write_model(truth, output)
    show(truth.origin["fit"], as_json)


def sample(
    model: Path,
    /,
    *,
    count: Annotated[Count, Parameter(help="The number of sequences.")],
    output: Annotated[Output, Parameter(help="FASTA, or one row a line if it ends in `.aln`.")],
    sweeps: Sweeps = None,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Draw independent sequences at a model's equilibrium."""
    from .. import core, synth

    check_output_file(output, model)
    with working(threads):
        data = synth.sample(core.read_truth(model), count or 0, sweeps=sweeps, seed=seed)
        core.write_alignment(data.alignment, output)
    show({"n": count, **data.record}, as_json)


def evolve(
    model: Path,
    /,
    *,
    tree: str,
    output: Annotated[Output, Parameter(help="The data set's folder.")],
    count: Annotated[Count, Parameter(help="The number of leaves; by default that of `--like`, or 1000.")] = None,
    rate: float | None = None,
    neff: float | None = None,
    meff: float | None = None,
    identity: float | None = None,
    like: Path | None = None,
    root: Path | None = None,
    sweeps: Sweeps = None,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Evolve sequences along a tree, and write a data set.

    Parameters
    ----------
    tree
        `star`, `binary`, or a Newick file.
    rate
        Substitutions per site per unit of branch length; 1 unless a diversity is asked for.
    neff
        Find the rate that gives this exp(mean column entropy).
    meff
        Find the rate that gives this sum of weights.
    identity
        Find the rate that gives this mean identity of two rows.
    like
        An alignment that supplies N and Neff, unless they are given.
    root
        A file with the root's sequence. By default it is drawn at equilibrium.
    """
    from .. import core, synth
    from ..core.io.files import earlier_output
    from ..synth.dataset import FILES, MANIFEST

    at_most_one(rate=rate, neff=neff, meff=meff, identity=identity)
    earlier_output(output, FILES, MANIFEST)
    with working(threads):
        truth = core.read_truth(model)
        alphabet = truth.model.alphabet
        family = like and core.read_alignment(like, alphabet).restricted_to(truth.model.numbering)
        targets: dict[Any, float | None] = {synth.Neff: neff, synth.Meff: meff, synth.Identity: identity}
        diversity = next((kind(value) for kind, value in targets.items() if value is not None), None)
        if family and rate is None:
            diversity = diversity or synth.Neff.of(family)
        data = synth.evolve(
            truth,
            _tree(tree, count, family),
            rate=rate,
            diversity=diversity,
            root=root and core.read_alignment(root, alphabet),
            sweeps=sweeps,
            seed=seed,
        )
        manifest = data.write(output)
    summary = data.diversity | {name: manifest[name] for name in ("rate", "substitutions", "seed")}
    show(manifest if as_json else summary, as_json)


def _tree(name: str, count: int | None, family: "Alignment | None") -> "Tree":
    from .. import core, synth

    generators = {"star": synth.star_tree, "binary": synth.binary_tree}
    if name in generators:
        return generators[name](count or (len(family) if family else _DEFAULT_LEAVES))
    if not Path(name).exists():
        raise refuse(f"--tree {name}: this is not {', '.join(generators)} or an existing file")
    tree = core.read_tree(name)
    if count not in (None, len(tree)):
        raise refuse(f"{name}: the tree has {len(tree)} leaves, but -n asks for {count}")
    return tree
