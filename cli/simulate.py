"""Commands that make models and sequences."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from .display import show, working
from .options import (
    AS_IT_IS,
    Atoms,
    Chain,
    CheckpointFile,
    ContactCutoff,
    Count,
    Device,
    Gaps,
    Json,
    MethodName,
    MinSeparation,
    Output,
    Reading,
    Seed,
    Settings,
    Sweeps,
    Threads,
    TimeLimit,
    at_most_one,
    check_output_file,
    parse_settings,
    refuse,
)


def fit(
    alignment: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="The model: `.npz`, or any format of `convert`.")],
    method: MethodName | None = None,
    settings: Settings = (),
    time_limit: TimeLimit = None,
    checkpoint: CheckpointFile = None,
    structure: Path | None = None,
    chain: Chain = None,
    atoms: Atoms = None,
    cutoff: float | None = None,
    contact_cutoff: ContactCutoff = 8.0,
    min_separation: MinSeparation = 6,
    gaps: Gaps = "missing",
    reading: Reading = AS_IT_IS,
    device: Device = "cpu",
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Fit a Potts model to an alignment. With a structure, it is a masked truth.

    Parameters
    ----------
    alignment
        An alignment, fitted by `pcd` by default; or pair marginals as `.npy`, fitted by `mi3` over `--alphabet`.
    structure
        A PDB or mmCIF file. Only columns that are close in it are coupled.
    cutoff
        How close, in Å; 12 by default.
    """
    from .. import core, infer, synth
    from ..core.io.models import check_model_path
    from ..synth.fitted import MASK_CUTOFF

    if structure is None and (cutoff, chain, atoms) != (None,) * 3:
        raise refuse("--cutoff, --chain and --atoms need a --structure")
    check_output_file(output, alignment, structure)
    if alignment.suffix == ".npy":
        if structure or method not in (None, "mi3") or not reading.alphabet:
            raise refuse("pair marginals need an --alphabet, are fitted by mi3, and take no --structure")
        check_model_path(output, core.Alphabet.of(reading.alphabet))
        with working(threads):
            result = infer.fit_marginals(
                core.read_array(alignment),
                reading.alphabet,
                seed=seed,
                checkpoint=checkpoint,
                **parse_settings(settings, device),
            )
            core.write_model(result.model, output)
        show(result.details, as_json)
        return
    with working(threads):
        family = reading.read(alignment).with_gaps_as(gaps)
        check_model_path(output, family.alphabet)
        truth = synth.fitted_truth(
            family,
            structure and core.read_structure(structure, chain, atoms),
            cutoff=MASK_CUTOFF if cutoff is None else cutoff,
            contact_cutoff=contact_cutoff,
            min_separation=min_separation,
            method=infer.Plugin.find("method", method or "pcd", time_limit),
            checkpoint=checkpoint,
            seed=seed,
            **parse_settings(settings, device),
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
    device: Device = "cpu",
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Draw independent sequences at a model's equilibrium."""
    from .. import core, synth

    check_output_file(output, model)
    with working(threads):
        data = synth.sample(core.read_truth(model), count or 0, sweeps=sweeps, device=device, seed=seed)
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
    copy_gaps: bool = False,
    root: Path | None = None,
    gamma: float | None = None,
    ancestors: bool = False,
    replicates: int | None = None,
    formats: Annotated[
        tuple[Literal["fasta", "a3m", "stockholm", "aln"], ...], Parameter(name="--format", show_default=False)
    ] = (),
    sweeps: Sweeps = None,
    device: Device = "cpu",
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Evolve sequences along a tree, and write a data set.

    Parameters
    ----------
    tree
        `star`, `binary`, `yule`, `coalescent`, `family` (the twin of `--like`), or a Newick or NEXUS file.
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
    copy_gaps
        Lay the gaps of `--like` over the rows: each row's own on its twin, and random rows' on other trees.
    gamma
        Vary the rate across sites, by a gamma distribution of this shape.
    ancestors
        Also write the inner nodes' sequences.
    replicates
        Write this many data sets, to `replicate-1/` and so on.
    formats
        A format for the alignment besides FASTA. Repeatable.
    """
    from .. import core, synth
    from ..core.io.files import earlier_output
    from ..engine.streams import resolve_seed
    from ..synth.dataset import FILES, MANIFEST

    at_most_one(rate=rate, neff=neff, meff=meff, identity=identity)
    earlier_output(output, FILES, MANIFEST)
    with working(threads):
        truth, seed = core.read_truth(model), resolve_seed(seed)
        alphabet = truth.model.alphabet
        targets: dict[Any, float | None] = {synth.Neff: neff, synth.Meff: meff, synth.Identity: identity}
        scenario = synth.Scenario(
            truth,
            tree,
            count=count,
            rate=rate,
            diversity=next((kind(value) for kind, value in targets.items() if value is not None), None),
            like=like and core.read_alignment(like, alphabet),
            copy_gaps=copy_gaps,
            gamma=gamma,
            options={
                "root": root and core.read_alignment(root, alphabet),
                "sweeps": sweeps,
                "ancestors": ancestors,
                "device": device,
            },
        )
        if replicates is None:
            manifest = scenario(seed).write(output, formats)
            figures = manifest if as_json else _summary(manifest)
        else:
            manifests = synth.write_replicates(scenario, output, replicates, seed=seed, formats=formats)
            figures = {f"replicate-{k}": own if as_json else _summary(own) for k, own in enumerate(manifests, 1)}
    show(figures, as_json)


def _summary(manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest["reached"] | {name: manifest[name] for name in ("rate", "substitutions", "seed")}


def verify(folder: Path, /, *, threads: Threads = None) -> None:
    """Check the data sets in or below a folder: their checksums, and that each is regenerated to the same bytes."""
    from .. import synth

    with working(threads):
        verdicts = synth.verify(folder)
    print(*verdicts, sep="\n")
