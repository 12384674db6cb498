"""Commands that run a whole experiment and write its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from .display import show, working
from .options import (
    AS_IN_THE_PAPER,
    Chain,
    ContactCutoff,
    Json,
    MinSeparation,
    Output,
    PaperReading,
    Seed,
    Threads,
    TimeLimit,
    command_with_seed,
    refuse,
)

if TYPE_CHECKING:
    from ..evaluate import Results

Folder = Annotated[Output, Parameter(help="The folder for the report, the numbers and the data sets.")]
Methods = Annotated[
    tuple[str, ...], Parameter(name="--method", help="A method, `path/to/file.py:name` or a command. Repeatable.")
]
Corrections = Annotated[
    tuple[str, ...],
    Parameter(
        name="--correction",
        help="A correction besides none, apc and entropy. Repeatable.",
        show_default=False,
    ),
]
Replicates = Annotated[int, Parameter(help="How often each condition is simulated, with a new root.")]


def run(
    alignment: Path,
    /,
    *,
    structure: Path,
    output: Folder,
    methods: Methods = ("plm",),
    corrections: Corrections = (),
    time_limit: TimeLimit = None,
    replicates: Replicates = 5,
    chain: Chain = None,
    cutoff: float = 12.0,
    contact_cutoff: ContactCutoff = 8.0,
    min_separation: MinSeparation = 6,
    reading: PaperReading = AS_IN_THE_PAPER,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Measure the noise in contact prediction on a real family, and write a report.

    Parameters
    ----------
    structure
        A PDB or mmCIF file of one member of the family.
    cutoff
        The truth couples columns closer than this, in Å.
    """
    from .. import core, infer, studies
    from ..engine.streams import resolve_seed

    seed = resolve_seed(seed)
    with working(threads):
        results = studies.run(
            reading.read(alignment),
            core.read_structure(structure, chain),
            output,
            methods=[infer.Plugin.find("method", each, time_limit) for each in methods],
            corrections=corrections,
            replicates=replicates,
            cutoff=cutoff,
            contact_cutoff=contact_cutoff,
            min_separation=min_separation,
            seed=seed,
            name=alignment.name.partition(".")[0],
            command=command_with_seed(seed),
        )
    _conclude(results, output, as_json)


def demo(
    *,
    output: Folder = Path("pottsbench-demo"),
    methods: Methods = ("plm",),
    corrections: Corrections = (),
    time_limit: TimeLimit = None,
    replicates: Replicates = 5,
    seed: Annotated[int, Parameter(help="Decides the fold, and every other random number.")] = 1,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Run the main job on a lattice protein. It needs no input."""
    from .. import infer, studies

    with working(threads):
        results = studies.demo(
            output,
            methods=[infer.Plugin.find("method", each, time_limit) for each in methods],
            corrections=corrections,
            replicates=replicates,
            seed=seed,
            command=command_with_seed(seed),
        )
    _conclude(results, output, as_json)


def _conclude(results: "Results", output: Path, as_json: bool) -> None:
    from ..studies.main_job import REPORT

    if as_json:
        show(results.data, as_json)
    else:
        print(f"{results}\n\nReport: {output / REPORT}")
    if results.data["failures"]:
        raise refuse("; ".join(results.data["failures"]))
