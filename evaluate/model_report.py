"""The report on one model: against an alignment, and against the truth where that is known."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..core import (
    Alignment,
    LatticeProtein,
    Model,
    PottsModel,
    Truth,
    mutation_effects,
    thermodynamics,
    write_alignment,
)
from ..core.annealing import Estimate
from ..core.equilibrium import CHAINS
from ..core.io.files import PathLike, staged_folder, write_json, write_text
from ..core.version import CREATOR
from ..synth import typical_rows
from ..synth.evolution import SPACING
from .design import GROUPS, design
from .document import Document
from .effects import landscape_agreement
from .fidelity import DISTRIBUTIONS, MOMENTS, SAMPLES, Fidelity, check_model
from .labels import number

FORMAT_VERSION = 1
REPORT = "report.html"
_RESULTS, _SAMPLES = "check.json", "samples.fasta"


def report_on_model(
    model: Model,
    alignment: Alignment,
    output: PathLike,
    *,
    truth: Truth | Model | None = None,
    samples: int = SAMPLES,
    sweeps: int | None = None,
    seed: int | None = None,
    name: str = "the model",
    command: str | None = None,
) -> dict[str, Any]:
    """Write `report.html`, `check.json` and `samples.fasta` to a folder, and return what `check.json` holds."""
    true = truth and Truth.of(truth).model
    comparable = true and Truth(model).potts.comparable_to(true.alphabet, true.numbering)
    with staged_folder(output, (REPORT, _SAMPLES), _RESULTS) as folder:
        fidelity = check_model(model, alignment, samples=samples, sweeps=sweeps, seed=seed)
        page = Document(f"Model check: {name}")
        results = {
            "format_version": FORMAT_VERSION,
            "creator": CREATOR,
            "finding": finding(fidelity),
            **fidelity.to_json(),
        }
        _add_fidelity(page, fidelity)
        if true and comparable:
            results |= _add_truth(page, comparable, true, fidelity.seed, sweeps)
        page.add("heading", "Reproducing this report")
        page.add("text", f"Made by {CREATOR} with seed {fidelity.seed}" + (f": {command}" if command else "."))
        write_alignment(fidelity.samples, folder / _SAMPLES)
        write_text(folder / REPORT, page.html())
        write_json(folder / _RESULTS, results)
    return results


def finding(fidelity: Fidelity) -> str:
    own, apart = fidelity.comparison["pair_correlations"], fidelity.comparison["row_distance"]
    r, slope, ceiling = (
        number(each, 2)
        for each in (own["correlation"], own["slope"], fidelity.ceiling["pair_correlations"]["correlation"])
    )
    sentences = {
        "The chains did not mix, so these are long-lived states and not the equilibrium.": fidelity.mixed is False,
        "The chains collapse onto nearly one sequence.": (apart["mean"] or 0) < 0.1 * (apart["data_mean"] or 0),
        f"Fresh samples reproduce the alignment's connected correlations with r = {r} and slope {slope};": True,
        f"its two halves reach r = {ceiling}.": True,
    }
    return " ".join(text for text, applies in sentences.items() if applies)


def _add_figure(page: Document, draw: Callable[[Any], Any], subject: Any, caption: str) -> None:
    from .plotting import render

    page.figure(draw.__name__, render(partial(draw, subject), "svg")[0], caption)


def _add_fidelity(page: Document, fidelity: Fidelity) -> None:
    from . import model_figures as figures

    own, ceiling, sweeps = fidelity.comparison, fidelity.ceiling, fidelity.sweeps
    page.add("finding", finding(fidelity))
    mixing = {
        True: f"Test chains forget their past within {sweeps:,} sweeps.",
        False: f"Test chains still remember their past after {sweeps:,} sweeps.",
        None: f"The burn-in was set to {sweeps:,} sweeps, so mixing was not measured.",
    }
    page.add(
        "text" if fidelity.mixed else "note",
        f"{mixing[fidelity.mixed]} The {len(fidelity.samples):,} samples come from up to {CHAINS} new chains, "
        f"{min(sweeps, SPACING)} sweeps apart."
        + " They have real rows' gaps."
        * bool(fidelity.samples.gaps.any() and not fidelity.samples.alphabet.has_gap_state),
    )
    page.add("heading", "Frequencies and correlations")
    _add_figure(page, figures.moments, fidelity, "The 3,000 largest values of each kind, and as many others.")
    page.table(
        ("Statistic", "r", "Slope", "r of the halves", "Slope of the halves"),
        [
            (title, *(number(each[name][key]) for each in (own, ceiling) for key in ("correlation", "slope")))
            for name, title in MOMENTS.items()
        ],
    )
    page.add(
        "text",
        "Two halves show what sampling noise allows. A fit to these very rows can do better, by learning that noise.",
    )
    page.add("heading", "Distances, energies and principal components")
    _add_figure(page, figures.distributions, fidelity, "Rows of the alignment count by their weights.")
    _add_figure(page, figures.components, fidelity, "Both along the alignment's own first two components.")
    page.table(
        ("Distribution", "Alignment's mean", "Samples' mean", "KS distance", "KS distance of the halves"),
        [
            (
                title,
                number(own[name]["data_mean"], 2),
                number(own[name]["mean"], 2),
                number(own[name]["distance"]),
                number(ceiling[name]["distance"]),
            )
            for name, title in DISTRIBUTIONS.items()
        ],
    )


def _add_truth(page: Document, model: PottsModel, truth: Model, seed: int, sweeps: int | None) -> dict[str, Any]:
    from . import model_figures as figures

    typical = typical_rows(truth, 1000, seed)
    results = landscape_agreement(model, truth, typical)
    page.add("heading", "Energies and mutations, against the truth")
    _add_figure(
        page,
        figures.heat_map,
        mutation_effects(model, typical.rows(slice(1))[0]),
        "The model's single mutants of one of the truth's sequences, which the dots mark.",
    )
    page.table(
        ("Against exact values", "Count", "Spearman", "Pearson", "Slope"),
        [
            (name.capitalize(), own["n"], *(number(own[key]) for key in ("spearman", "pearson", "slope")))
            for name, own in results.items()
        ],
    )
    found = results["thermodynamics"] = thermodynamics(model, truth, seed=seed)
    page.add("heading", "Entropy and divergence")
    if not found["converged"]:
        page.add("note", f"Annealing did not converge in {found['steps']:,} steps; the errors may be too small.")
    titles = {
        "log_z": "ln Z",
        "entropy": "The model's entropy",
        "true_entropy": "The truth's entropy",
        "kl": "KL from the truth to the model",
    }
    page.table(
        ("Quantity", "Nats ± standard error"), [(title, Estimate(**found[name])) for name, title in titles.items()]
    )
    if isinstance(truth, LatticeProtein):
        designed = design(model, truth, sweeps=sweeps, seed=seed)
        own = results["design"] = designed.to_json()
        page.add("heading", "Design")
        _add_figure(
            page,
            figures.folding,
            designed,
            f"The model's energy separates folding from other sequences, among the truth's and their column "
            f"shuffle, with an area under the ROC curve of {number(own['auc'])}.",
        )
        page.table(
            ("Sequences", f"Share with P_nat > {designed.threshold:g}", "Median P_nat"),
            [
                (title, number(own[group]["folding_share"]), number(own[group]["p_nat_median"]))
                for group, title in GROUPS.items()
            ],
        )
    return results
