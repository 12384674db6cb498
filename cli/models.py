"""Commands that question a whole model."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from .display import show, tell, working
from .options import (
    AS_IT_IS,
    Count,
    Json,
    Output,
    Reading,
    Seed,
    Sweeps,
    Threads,
    at_most_one,
    check_output_file,
    command_with_seed,
    refuse,
)

TrueModel = Annotated[Path | None, Parameter(help="A data set's folder or a model file, to score against.")]
Measured = Annotated[
    Path | None, Parameter(help="A table of measurements, in which higher is fitter, to score against.")
]
Column = Annotated[str | None, Parameter(help="The measurement's column, if that table has several.")]
Plot = Annotated[Path | None, Parameter(help="Draw the figure, as `.svg`, `.pdf` or `.png`.")]


def check_model(
    model: Path,
    alignment: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="The folder for the report, the numbers and the samples.")],
    truth: TrueModel = None,
    count: Annotated[Count, Parameter(help="The number of samples.")] = 20_000,
    sweeps: Sweeps = None,
    reading: Reading = AS_IT_IS,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Sample a model afresh, compare it with an alignment, and write a report."""
    from .. import core, evaluate
    from ..engine.streams import resolve_seed
    from ..evaluate.model_report import REPORT

    seed = resolve_seed(seed)
    with working(threads):
        own = core.read_truth(model).model
        results = evaluate.report_on_model(
            own,
            reading.read(alignment, own.alphabet),
            output,
            truth=truth and core.read_truth(truth),
            samples=count or 0,
            sweeps=sweeps,
            seed=seed,
            name=model.name,
            command=command_with_seed(seed),
        )
    if as_json:
        show(results, as_json)
    else:
        print(f"{results['finding']}\n\nReport: {output / REPORT}")


def energy(
    model: Path,
    sequences: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="A table with the columns `name` and `energy`.")],
    truth: TrueModel = None,
    measured: Measured = None,
    column: Column = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Give the energy of each aligned sequence. Lower is likelier."""
    from .. import core
    from ..core.io.files import about
    from ..core.io.tables import write_table
    from ..evaluate.effects import correlations, energies_of, measurements_of

    check_output_file(output, model, sequences, truth, measured)
    with working(threads):
        own, table = core.read_truth(model).model, _measurements(measured, column)
        rows, true = core.read_alignment(sequences, own.alphabet), truth and core.read_truth(truth).model
        with about(sequences):
            columns: dict[str, Any] = {"name": rows.names, "energy": energies_of(own, rows)}
            figures: dict[str, Any] = {"n": len(rows), "mean_energy": float(columns["energy"].mean())}
            if true:
                columns["true_energy"] = energies_of(true, rows)
                figures["against_truth"] = correlations(columns["true_energy"], columns["energy"])
            if isinstance(lattice := true or own, core.LatticeProtein):
                columns["p_nat"] = lattice.p_nat(rows.under(lattice.alphabet, lattice.numbering).codes)
            if table:
                columns["measured"] = measurements_of(rows, table)
                figures["against_measured"] = correlations(columns["measured"], -columns["energy"])
        write_table(output, columns)
    show(figures, as_json)


def _measurements(measured: Path | None, column: str | None) -> list[tuple[str, float]] | None:
    from ..core import read_measurements

    if column and not measured:
        raise refuse("--column needs a --measured table")
    return measured and read_measurements(measured, column)


def mutations(
    model: Path,
    /,
    *,
    sequence: Path,
    output: Annotated[Output, Parameter(help="A table with the columns `mutant` and `delta_energy`.")],
    mutants: Path | None = None,
    first_residue: int | None = None,
    truth: TrueModel = None,
    measured: Measured = None,
    column: Column = None,
    plot: Plot = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Give the change in energy of all single mutants, or of those listed. Higher is more harmful.

    Parameters
    ----------
    sequence
        The wild type, aligned to the model. Of an alignment, the first row is taken.
    mutants
        A list such as `A24C` and `A24C:D30E`, one on each line. By default, those `--measured`, or all singles.
    first_residue
        Positions count the wild type's residues from this number, and not the model's columns.
    """
    import numpy as np

    from .. import core
    from ..core.io.tables import write_table
    from ..evaluate.effects import correlations, p_nat_of, score_mutations

    at_most_one(mutants=mutants, measured=measured)
    check_output_file(output, model, sequence, mutants, truth, measured)
    _check_plot(plot)
    with working(threads):
        own, table = core.read_truth(model).model, _measurements(measured, column)
        names = [name for name, _ in table] if table else mutants and core.read_mutants(mutants)
        effects = core.mutation_effects(
            own, core.read_wild_type(sequence, own.alphabet), names, first_residue=first_residue
        )
        columns: dict[str, Any] = {"mutant": effects.mutants, "delta_energy": effects.delta_energy}
        figures: dict[str, Any] = {
            "mutants": len(effects.mutants),
            "covered": int(np.isfinite(effects.delta_energy).sum()),
        }
        if effects.is_multiple.any():
            columns["epistasis"] = effects.epistasis
        true = effects.under(core.read_truth(truth).model) if truth else effects
        if truth:
            columns["true_delta_energy"] = true.delta_energy
            figures |= {f"{name}_against_truth": each for name, each in score_mutations(effects, true).items()}
        if isinstance(true.model, core.LatticeProtein) and true.model.beta:
            columns["p_nat"] = p_nat_of(true)
        if table:
            columns["measured"] = np.array([value for _, value in table])
            figures["against_measured"] = correlations(columns["measured"], -effects.delta_energy)
        write_table(output, columns)
        _draw("heat_map", effects, plot)
    show(figures, as_json)


def _check_plot(plot: Path | None) -> None:
    if plot:
        from ..evaluate.plotting import check_figure_path

        check_figure_path(plot)
        check_output_file(plot)


def _draw(figure: str, subject: Any, plot: Path | None) -> None:
    if plot:
        from ..evaluate import model_figures, plotting

        plotting.save_figure(partial(getattr(model_figures, figure), subject), plot)


def entropy(
    model: Path,
    /,
    *,
    truth: TrueModel = None,
    chains: int = 256,
    max_steps: int = 8192,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Estimate ln Z, the entropy, and the KL divergence from a truth, in nats with standard errors.

    Parameters
    ----------
    chains
        Four times as many halve the errors.
    max_steps
        The slowest annealing to try.
    """
    from .. import core

    with working(threads):
        own, true = core.read_truth(model).model, truth and core.read_truth(truth).model
        figures = core.thermodynamics(own, true, chains=chains, max_steps=max_steps, seed=seed)
    if not figures["converged"]:
        tell("warning: annealing did not converge, so the errors may be too small; raise --max-steps")
    show(figures, as_json)


def design(
    model: Path,
    /,
    *,
    truth: Annotated[Path, Parameter(help="A lattice protein, or a data set made from one.")],
    count: Annotated[Count, Parameter(help="The number of sequences of each kind.")] = 2000,
    threshold: Annotated[float, Parameter(help="A sequence folds if its P_nat is above this.")] = 0.5,
    sweeps: Sweeps = None,
    plot: Plot = None,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Measure how many of a model's samples fold in a lattice protein, beside shuffled controls."""
    from .. import core, evaluate

    _check_plot(plot)
    with working(threads):
        own, true = core.read_model(model), core.read_truth(truth)
        designed = evaluate.design(own, true, count=count or 0, threshold=threshold, sweeps=sweeps, seed=seed)
        _draw("folding", designed, plot)
    show(designed.to_json(), as_json)


def shuffle(
    alignment: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="The shuffled alignment.")],
    by: Annotated[
        Literal["column", "whole"], Parameter(help="Keep the site frequencies, or only the composition.")
    ] = "column",
    reading: Reading = AS_IT_IS,
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Shuffle an alignment, as a control."""
    from .. import core, synth
    from ..engine.streams import resolve_seed

    check_output_file(output, alignment)
    seed = resolve_seed(seed)
    with working(threads):
        core.write_alignment(synth.shuffled(reading.read(alignment), by, seed=seed), output)
    show({"seed": seed}, as_json)
