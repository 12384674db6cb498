"""Commands that make a ground truth without an alignment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from .display import show, working
from .options import (
    Atoms,
    Chain,
    ContactCutoff,
    Json,
    MinSeparation,
    Output,
    Seed,
    Threads,
    at_most_one,
    check_output_file,
    refuse,
)

if TYPE_CHECKING:
    from ..core import Truth

app = App(name="truth", help="Make a ground truth: a lattice protein, random couplings, a complex, or a variant.")

TruthFile = Annotated[Output, Parameter(help="The truth, as `.npz`.")]


def _write(truth: "Truth", output: Path, as_json: bool) -> None:
    from ..core import write_model

    write_model(truth, output)
    origin = {name: value for name, value in truth.origin.items() if as_json or name != "chains"}
    show({"length": truth.model.length, "coupled_pairs": int(truth.coupled().sum()) // 2, **origin}, as_json)


@app.command
def lattice(
    *,
    output: TruthFile,
    native: int | None = None,
    contacts: Path | None = None,
    competitors: int | Literal["all"] | None = None,
    folds: Path | None = None,
    beta: float = 1000.0,
    potts: bool = False,
    masked: bool = False,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """A lattice protein: 27 residues whose sequences are selected to take one fold of a cube.

    Parameters
    ----------
    native
        The fold's number, from 1, among all 103,346 or in `--folds`. By default it is drawn at random.
    contacts
        A list of the native fold's 28 contacts, as lines `i j`.
    competitors
        How many folds compete, or `all`; 10000 by default.
    folds
        A list of the competing folds, as lines `fold i j`.
    beta
        The strength of selection: sequences are weighted by P_nat to this power.
    potts
        Write a Potts model fitted to the lattice protein instead.
    masked
        Hold that fit to the 28 contacts.
    """
    from .. import core, synth
    from ..core.io.models import check_model_path
    from ..synth.lattice import COMPETITORS

    at_most_one(native=native, contacts=contacts)
    at_most_one(competitors=competitors, folds=folds)
    if masked and not potts:
        raise refuse("--masked needs --potts")
    check_model_path(output, core.PROTEIN)
    check_output_file(output, contacts, folds)
    with working(threads):
        fold = core.read_contact_list(contacts) if contacts else None if native is None else native - 1
        count = None if competitors == "all" else COMPETITORS if competitors is None else competitors
        truth = synth.lattice_truth(fold, competitors=core.read_folds(folds) if folds else count, beta=beta, seed=seed)
        if potts:
            truth = synth.potts_from_lattice(truth, masked=masked, seed=truth.origin["seed"])
    _write(truth, output, as_json)


@app.command
def random(
    *,
    output: TruthFile,
    length: int | None = None,
    degree: float | None = None,
    structure: Path | None = None,
    chain: Chain = None,
    atoms: Atoms = None,
    contact_cutoff: ContactCutoff = 8.0,
    alphabet: str = "protein",
    strength: float = 0.3,
    entropies: tuple[float, float] = (0.3, 0.9),
    min_separation: MinSeparation = 6,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Random couplings on a random graph, or on a structure's contacts.

    Parameters
    ----------
    length
        The number of columns of a random graph; 50 by default.
    degree
        Its mean number of partners for each column; 3 by default.
    structure
        A PDB or mmCIF file. Each residue of its first chain, or of `--chain`, becomes a column.
    alphabet
        `protein`, `rna`, `dna` or the letters themselves.
    strength
        The standard deviation of the couplings.
    entropies
        The least and the greatest column entropy, as shares of ln q.
    """
    from .. import core, synth

    at_most_one(structure=structure, length=length)
    at_most_one(structure=structure, degree=degree)
    check_output_file(output, structure)
    with working(threads):
        graph = 50 if length is None else length
        if structure:
            graph = core.read_structure(structure, chain, atoms).own_contacts(contact_cutoff)
        truth = synth.random_truth(
            graph,
            alphabet=alphabet,
            strength=strength,
            degree=3 if degree is None else degree,
            entropies=entropies,
            min_separation=min_separation,
            seed=seed,
        )
    _write(truth, output, as_json)


@app.command(name="complex")
def two_proteins(
    first: Path,
    second: Path,
    /,
    *,
    output: TruthFile,
    interface_pairs: int = 20,
    interface_strength: float = 0.3,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Two Potts truths side by side, with an interface. Evolved, the two share one tree.

    Parameters
    ----------
    interface_pairs
        How many random pairs between the two are in contact.
    interface_strength
        The standard deviation of their couplings. At 0, partners share nothing but their descent.
    """
    from .. import core, synth

    check_output_file(output, first, second)
    with working(threads):
        both = map(core.read_truth, (first, second))
        truth = synth.complex_truth(
            *both, interface_pairs=interface_pairs, interface_strength=interface_strength, seed=seed
        )
    _write(truth, output, as_json)


@app.command
def derive(
    model: Path,
    /,
    *,
    output: TruthFile,
    mask: bool = False,
    cutoff: float | None = None,
    structure: Path | None = None,
    chain: Chain = None,
    atoms: Atoms = None,
    coupling_scale: float = 1.0,
    temperature: float = 1.0,
    keep_frequencies: bool = False,
    null: bool = False,
    permute_columns: bool = False,
    permute_letters: bool = False,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Mask, scale, uncouple or permute a truth, in that order.

    Parameters
    ----------
    mask
        Keep only the couplings of contacts. `--cutoff` and `--structure` imply it.
    cutoff
        Keep those within this many Å instead.
    structure
        A PDB or mmCIF file, for a model that has no contacts yet.
    coupling_scale
        Multiply the couplings by this.
    temperature
        Divide the whole energy by this.
    keep_frequencies
        Then refit the fields to the original site frequencies.
    null
        Remove all couplings and keep the site frequencies, as a control.
    permute_columns
        Shuffle the columns, so that a language model cannot recall the fold.
    permute_letters
        Shuffle the letters.
    """
    from .. import core, synth
    from ..engine.streams import resolve_seed

    if (chain or atoms) and not structure:
        raise refuse("--chain and --atoms need a --structure")
    check_output_file(output, model, structure)
    with working(threads):
        truth = parent = core.read_truth(model)
        seed = resolve_seed(seed)
        if mask or structure or cutoff is not None:
            truth = synth.masked(truth, cutoff, structure and core.read_structure(structure, chain, atoms))
        if (temperature, coupling_scale) != (1, 1):
            truth = synth.scaled(truth, temperature=temperature, couplings=coupling_scale)
        if keep_frequencies:
            truth = synth.with_frequencies_of(truth, parent, seed=seed)
        if null:
            truth = synth.null_truth(truth, seed=seed)
        if permute_columns or permute_letters:
            truth = synth.permuted(truth, columns=permute_columns, letters=permute_letters, seed=seed)
    if truth is parent:
        raise refuse("no change was asked for; see --help")
    _write(truth, output, as_json)
