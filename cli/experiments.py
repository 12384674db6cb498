"""Commands that run a whole experiment and write its report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from .display import show, working
from .options import (
    AS_IN_THE_PAPER,
    Atoms,
    Chain,
    ContactCutoff,
    Json,
    MinSeparation,
    Output,
    PaperReading,
    Seed,
    Threads,
    TimeLimit,
    at_most_one,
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
    atoms: Atoms = None,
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
            core.read_structure(structure, chain, atoms),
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


def study(
    spec: Path,
    /,
    *,
    output: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="The study's folder. A second run resumes.")
    ] = None,
    settings: Annotated[tuple[str, ...], Parameter(name="--set", show_default=False)] = (),
    methods: Annotated[tuple[str, ...], Parameter(name="--method", show_default=False)] = (),
    dry_run: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    slurm: bool = False,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Run the experiment that a spec describes, and write its table and report.

    Parameters
    ----------
    spec
        A TOML file, or a shipped spec: `smoke`, `lattice`, `noise`, `fidelity` or `regression`.
    settings
        One of the spec's parameters, as NAME=VALUE. Repeatable.
    methods
        A method to run in place of the spec's own. Repeatable.
    dry_run
        Only check the spec, and print the number of tasks and the memory they need.
    workers
        Local processes, which share the threads. By default, one for each thread.
    scheduler
        The address of a Dask scheduler to run on.
    slurm
        Run on SLURM, by the spec's `[slurm]` table.
    """
    from ..studies.analysis import headline
    from ..studies.plan import plan
    from ..studies.runner import run_study
    from ..studies.spec import MethodEntry

    at_most_one(workers=workers, scheduler=scheduler, slurm=slurm or None)
    parameters = {name: value for name, _, value in (setting.partition("=") for setting in settings)}
    entries = [MethodEntry.from_command_line(method) for method in methods]
    if dry_run:
        show(plan(spec, parameters, entries).summary(), as_json)
        return
    if output is None:
        raise refuse("give the study's folder with -o")
    with working(threads):
        done = run_study(
            spec, output, parameters=parameters, methods=entries, workers=workers, scheduler=scheduler, slurm=slurm
        )
    if as_json:
        print(done.table.to_json(orient="records"))
    else:
        print(f"{headline(done)}\n\nTable: {output / 'results.csv'}\nReport: {output / 'report.html'}")
    if done.failures:
        first = done.failures[0]
        raise refuse(
            f"{len(done.failures)} fits failed, first {first['method']} on {first['dataset']}: {first['error']}"
        )


def report(folder: Path, /, *, threads: Threads = None) -> None:
    """Write a study's table and report again, from its stored results alone."""
    from ..studies.report import write_report
    from ..studies.results import Study

    with working(threads):
        stored = Study.load(folder)
        stored.write_table()
        write_report(stored)
    print(f"Report: {folder / 'report.html'}")


def compare(
    folder: Path,
    /,
    *,
    baseline: Path,
    metric: str = "average_precision",
    method: str | None = None,
    baseline_method: str | None = None,
    tolerance: float = 0.005,
    as_json: Json = False,
    threads: Threads = None,
) -> int:
    """Compare a study with a baseline on the same data sets. Exits with 1 on a real decline, and not on noise.

    Parameters
    ----------
    baseline
        The folder of a study with the same data sets.
    metric
        The one metric that decides.
    method
        Judge only this method.
    baseline_method
        Judge it against this one, instead of the one with its name.
    tolerance
        A decline smaller than this passes, however certain it is.
    """
    from dataclasses import asdict

    from ..studies import regression

    with working(threads):
        result = regression.compare(
            folder, baseline, metric=metric, method=method, baseline_method=baseline_method, tolerance=tolerance
        )
    if as_json:
        show({"passed": result.passed, **asdict(result)}, as_json)
    else:
        print(result)
    return 0 if result.passed else 1
