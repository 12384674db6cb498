"""Commands for two proteins that may interact."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from .display import show, working
from .options import (
    Atoms,
    ContactCutoff,
    Gaps,
    Json,
    MethodName,
    Output,
    Seed,
    Settings,
    Threads,
    TimeLimit,
    at_most_one,
    check_output_file,
    parse_settings,
    refuse,
)

Letters = Annotated[
    str | None, Parameter(help="`protein`, `rna`, `dna` or the letters themselves. By default it is recognised.")
]
Species = Annotated[
    str | None,
    Parameter(help="The number of the names' `|`-separated field that has it, or a regular expression."),
]
Split = Annotated[int | None, Parameter(help="The number of columns of the first protein, in a joined alignment.")]


def join(
    first: Path,
    second: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="The joined alignment.")],
    by: Annotated[Literal["species", "name"], Parameter(help="What two rows must share.")] = "species",
    species: Species = None,
    alphabet: Letters = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Join two alignments side by side, where a species or a name has one row in each."""
    from .. import core

    check_output_file(output, first, second)
    with working(threads):
        one = core.read_alignment(first, alphabet)
        joined = core.join(one, core.read_alignment(second, one.alphabet), by, species=species)
        core.write_alignment(joined, output)
    show({"n": len(joined), "length": joined.length, "split": one.length}, as_json)


def interface(
    alignment: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="The pairs between the two proteins, ranked.")],
    split: Split = None,
    method: MethodName = "plm",
    correction: str = "apc",
    settings: Settings = (),
    time_limit: TimeLimit = None,
    gaps: Gaps = "missing",
    truth: Path | None = None,
    structure: Path | None = None,
    atoms: Atoms = None,
    contact_cutoff: ContactCutoff = 8.0,
    alphabet: Letters = None,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Predict the contacts between two joined proteins, and give their interaction score.

    Parameters
    ----------
    correction
        One that `methods` lists, or `path/to/file.py:name`.
    truth
        A truth of two proteins, or its data set, to score against. It supplies `--split`.
    structure
        A PDB or mmCIF file of the complex, to score against.
    """
    from .. import core, evaluate, infer
    from ..core.io.tables import write_table

    at_most_one(truth=truth, structure=structure)
    check_output_file(output, alignment, truth, structure)
    with working(threads):
        rows, true = core.read_alignment(alignment, alphabet), truth and core.read_truth(truth)
        if (split := true.split if true and split is None else split) is None:
            raise refuse("give the first protein's number of columns with --split")
        chains = core.chains_of(rows, split)
        contacts, numbering = (true.contacts, true.model.numbering) if true else (None, rows.numbering)
        if structure:
            contacts = core.read_structure(structure, None, atoms).interface(*chains, cutoff=contact_cutoff)
        plugin = infer.Plugin.find("method", method, time_limit)
        prediction = infer.predict_contacts(rows, plugin, correction, gaps=gaps, seed=seed, **parse_settings(settings))
        found = evaluate.Interface.of(prediction, split)
        i, j = found.pairs.T + 1
        columns: dict[str, Any] = {"i": i, "j": j, "score": found.scores, "j_in_second": j - split}
        figures: dict[str, Any] = {"interaction_score": found.interaction_score}
        if contacts:
            columns["contact"] = found.in_contact(contacts, numbering)
            figures["precision"] = found.accuracy(contacts, numbering)
        write_table(output, columns)
    show(figures | prediction.details, as_json)


def pair(
    first: Path,
    second: Path | None = None,
    /,
    *,
    output: Annotated[Output, Parameter(help="A table of the partners' names, species, energy and confidence.")],
    known: Path | None = None,
    species: Species = None,
    split: Split = None,
    random_species: int | None = None,
    joined: Path | None = None,
    method: MethodName = "gaussian",
    settings: Settings = (),
    rounds: int | None = None,
    alphabet: Letters = None,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Match two families' paralogs within each species, by iterating inference and assignment.

    Parameters
    ----------
    second
        Without it, the first alignment is cut at `--split`, and paired anew to measure the accuracy.
    known
        A table with the names of two known partners on each line.
    random_species
        With `--split`, form species of this many rows at random, as simulated rows have none.
    joined
        Also write the matched rows side by side to this file.
    rounds
        Each trusts more of the surest matches; by default a tenth more. More rounds help if few pairs are known.
    """
    from .. import core, infer
    from ..core import partners
    from ..core.io.files import about
    from ..core.io.measurements import read_name_pairs
    from ..core.io.tables import write_table
    from ..engine.streams import resolve_seed
    from ..infer import pairing

    at_most_one(species=species, random_species=random_species)
    if (second is None) == (split is None) or (second and random_species is not None):
        raise refuse("give either two alignments, or one with --split; only that takes --random-species")
    for each in filter(None, (output, joined)):
        check_output_file(each, first, second, known)
    seed = resolve_seed(seed)
    with working(threads):
        one = core.read_alignment(first, alphabet)
        one, other = (one, core.read_alignment(second, one.alphabet)) if second else core.chains_of(one, split or 0)
        names = read_name_pairs(known) if known else []
        with about(known or first):
            given = pairing.rows_named(one, other, names)
        labels = None if random_species is None else partners.random_species(len(one), random_species, seed)
        found = infer.pair_paralogs(
            one,
            other,
            (labels, labels) if labels else species,
            known=given,
            method=method,
            rounds=rounds,
            seed=seed,
            **parse_settings(settings),
        )
        columns = {
            "first": [one.names[row] for row in found.rows[:, 0]],
            "second": [other.names[row] for row in found.rows[:, 1]],
        }
        write_table(
            output, columns | {"species": found.species, "energy": found.energy, "confidence": found.confidence}
        )
        if joined:
            core.write_alignment(found.alignment, joined)
    figures = {"pairs": len(found.rows), "known": len(given), "species": len(set(found.species)), "seed": seed}
    show(figures | (found.accuracy((row, row) for row in range(len(one))) if split else {}), as_json)
