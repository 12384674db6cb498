"""Commands that measure alignments and predictions."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from .display import show, working
from .options import (
    AS_IT_IS,
    Atoms,
    Chain,
    CheckpointFile,
    Device,
    Gaps,
    Json,
    MethodName,
    Output,
    Reading,
    Seed,
    Settings,
    Threads,
    TimeLimit,
    at_most_one,
    check_output_file,
    parse_settings,
    refuse,
)


def stats(alignment: Path, /, *, reading: Reading = AS_IT_IS, as_json: Json = False, threads: Threads = None) -> None:
    """Print an alignment's size and diversity."""
    from ..core import describe

    with working(threads):
        figures = describe(reading.read(alignment))
    show(figures, as_json)


def contacts(
    alignment: Path,
    /,
    *,
    output: Annotated[Output, Parameter(help="A ranked table (`.tsv`), a matrix (`.mat`) or CASP's list (`.rr`).")],
    method: MethodName = "plm",
    correction: str = "apc",
    settings: Settings = (),
    time_limit: TimeLimit = None,
    checkpoint: CheckpointFile = None,
    gaps: Gaps = "missing",
    reading: Reading = AS_IT_IS,
    device: Device = "cpu",
    seed: Seed = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Predict contacts from an alignment.

    Parameters
    ----------
    correction
        One that `methods` lists, or `path/to/file.py:name`.
    """
    from ..core import write_prediction
    from ..core.io.predictions import check_prediction_path
    from ..infer import Plugin, predict_contacts

    check_prediction_path(output)
    check_output_file(output, alignment)
    with working(threads):
        rows = reading.read(alignment)
        prediction = predict_contacts(
            rows,
            Plugin.find("method", method, time_limit),
            correction,
            gaps=gaps,
            seed=seed,
            checkpoint=checkpoint,
            **parse_settings(settings, device),
        )
        write_prediction(prediction, output)
    show(prediction.details, as_json)


def score(
    prediction: Path,
    /,
    *,
    truth: Path | None = None,
    structure: Path | None = None,
    alignment: Path | None = None,
    chain: Chain = None,
    atoms: Atoms = None,
    contact_cutoff: float | None = None,
    min_separation: int | None = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Score a prediction, or a model, against a truth or a structure.

    Parameters
    ----------
    prediction
        A `.tsv`, `.mat` or `.rr` file; or a model, which is ranked by its uncorrected coupling norms.
    truth
        A data set's folder, or a model file.
    structure
        A PDB or mmCIF file, or a list of contacts.
    alignment
        The alignment behind the prediction, to match the structure by. Our own predictions need none.
    contact_cutoff
        Residues closer than this, in Å, are in contact. By default the truth's own, or 8.
    min_separation
        Pairs fewer columns apart than this are not scored. By default the truth's own, or 6.
    """
    from .. import core, evaluate

    for name, value in {"structure": structure, "alignment": alignment, "chain": chain, "atoms": atoms}.items():
        at_most_one(truth=truth, **{name: value})
    limits: dict[str, Any] = {"contact_cutoff": contact_cutoff, "min_separation": min_separation}
    limits = {name: value for name, value in limits.items() if value is not None}
    with working(threads):
        predicted = core.read_prediction(prediction)
        if truth:
            result = evaluate.score(predicted, core.read_truth(truth), **limits)
        elif structure:
            rows = core.read_alignment(alignment) if alignment else None
            result = evaluate.score_on_structure(
                predicted, core.read_structure(structure, chain, atoms), rows, **limits
            )
        else:
            raise refuse("give --truth or --structure to score against")
    if as_json:
        show(result.to_json(), as_json)
    else:
        print(result)


def convert(
    source: Path, target: Path, /, *, alphabet: str | None = None, drop_gap_state: bool = False, threads: Threads = None
) -> None:
    """Write a model, an alignment, a tree or a prediction in another format.

    Parameters
    ----------
    target
        Its ending names the format. Models: `.npz`, `.braw`, `.raw`, `.params` (plmc), `.dat` (adabmDCA), `.npy` (Mi3).
    alphabet
        The letters, in the file's order, for formats that do not store them.
    drop_gap_state
        Keep only the residues' parameters, so that the model makes no gaps.
    """
    from ..core.io import convert as files

    check_output_file(target, source)
    with working(threads):
        files.convert(source, target, alphabet=alphabet, drop_gap_state=drop_gap_state)
