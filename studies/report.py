"""A study's report, from its stored results alone: HTML, Markdown, and figures as SVG and PDF."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from ..core import progress
from ..core.io.files import write_bytes
from ..evaluate.document import Document
from ..evaluate.labels import SOURCES, with_interval
from ..evaluate.noise import interval
from ..evaluate.plotting import render
from . import claims, figures
from .analysis import Table, cell, entry_label, headline, leaderboard, noise_differences, rank_agreement, unit_of
from .metrics import METRICS
from .results import Study

_MOST_FAILURES = 50


def write_report(study: Study) -> None:
    """`report.html` needs no other file, apart from its links to the truths' own pages."""
    report = _Report(study)
    with progress.task("Drawing the report"):
        files = report.files()
    for earlier in [*study.folder.glob("figures/*"), *study.folder.glob("families/*")]:
        if earlier.suffix in (".svg", ".pdf", ".html", ".md"):
            earlier.unlink()
    for name, content in files.items():
        write_bytes(study.folder / name, content)


def _file_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text)[:48]


class _Report:
    def __init__(self, study: Study) -> None:
        self.study, self.table, self.metric = study, study.table, study.primary_metric
        self.page = Document(study.spec["name"])
        self.pages: dict[str, Document] = {"report": self.page}
        self.pdfs: dict[str, bytes] = {}

    def files(self) -> dict[str, bytes]:
        self.page.add("finding", headline(self.study))
        if self.study.spec["description"]:
            self.page.add("text", self.study.spec["description"])
        self._failures()
        if not self.table.empty:
            self._results()
        files = {f"figures/{name}.pdf": content for name, content in self.pdfs.items()}
        for path, page in self.pages.items():
            files |= {f"figures/{name}.svg": content for name, content in page.figures.items()}
            files |= {f"{path}.html": page.html().encode(), f"{path}.md": page.markdown().encode()}
        return files

    def _figure(self, name: str, caption: str, draw: Callable[..., Any], *arguments: Any) -> None:
        svg, self.pdfs[name] = render(partial(draw, *arguments), "svg", "pdf")
        self.page.figure(name, svg, caption)

    def _failures(self) -> None:
        if failures := self.study.failures:
            self.page.add("note", f"{len(failures)} fits have no result, and are left out of all that follows.")
            counts = Counter((each["method"], each["error"]) for each in failures)
            first = {(each["method"], each["error"]): each["dataset"] for each in reversed(failures)}
            rows = [
                (method, count, first[method, error], error)
                for (method, error), count in counts.most_common(_MOST_FAILURES)
            ]
            self.page.table(("Method", "Fits", "First on", "Error"), rows)

    def _results(self) -> None:
        page, table, entries = self.page, self.table, leaderboard(self.study)
        units = "truths" if unit_of(table) == ["truth"] else "replicates"
        page.add(
            "text",
            f"Figures are means with 95 % confidence intervals over {units}. Each method's best correction is drawn.",
        )
        if missed := table.dropna(subset="missed")["dataset"].nunique():
            page.add(
                "note", f"{missed} data sets could not reach their family's diversity within 1 %, and use the nearest."
            )
        if unmixed := table[table["mixed"].eq(False)]["truth"].nunique():
            page.add(
                "note",
                f"The chains of {unmixed} truths do not mix, so their equilibrium is not checked.",
            )
        if self.study.spec.get("claims"):
            page.add("heading", "Published claims")
            page.table(claims.HEADER, claims.ccmgen_claims(table))
            page.add("text", "The paper is Vorberg, Seemayer and Söding (2018), PLoS Comput Biol 14:e1006526.")
        page.add("heading", "Leaderboard")
        self._figure(
            "leaderboard",
            "Methods are ranked on the data sets they share. Those that ran on few, or on others, come last.",
            figures.ranking,
            entries,
            self.metric,
        )
        self._scores(page, [(entry_label(method, correction), rows) for method, correction, rows in entries], "Method")
        leaders = {}
        for entry in entries:
            leaders.setdefault(entry[0], entry)
        best = list(leaders.values())
        everywhere = [
            (method, own, table[(table["method"] == method) & (table["correction"] == own)]) for method, own, _ in best
        ]
        page.add("heading", "Precision")
        self._figure(
            "precision",
            "Precision on contacts, for each method on all the data sets that it ran on.",
            figures.precision_curves,
            everywhere,
        )
        self._noise()
        self._whole_models()
        page.add("heading", "Size, diversity and time")
        for column, label in {"n": "Sequences", "neff": "Neff"}.items():
            if table[column].nunique() > 1:
                self._figure(
                    f"against-{column}",
                    f"Accuracy against {label}.".replace("Seq", "seq"),
                    figures.accuracy_against,
                    everywhere,
                    self.metric,
                    column,
                    label,
                )
        self._figure(
            "against-time",
            "Accuracy against time, on the leaderboard's data sets.",
            figures.accuracy_against_time,
            best,
            self.metric,
        )
        page.add("heading", "The alignments")
        self._alignments(page, table)
        if agreement := rank_agreement(table, self.metric):
            page.add(
                "text",
                "How each kind of alignment ranks the methods and corrections, against its real family (Spearman):",
            )
            page.table(
                ("Alignments", "Families", "Correlation"),
                [(name, len(own), with_interval(interval(own))) for name, own in agreement.items()],
            )
        self._truth_pages(everywhere)

    def _scores(self, page: Document, groups: list[tuple[str, Table]], title: str) -> None:
        metrics = [name for name in self.study.spec["metrics"] if name == self.metric or not METRICS[name].section]
        rows = [
            (
                name,
                len(own),
                *(cell(own, metric) for metric in metrics),
                f"{own['cpu_seconds'].median():.2g}",
                f"{own['peak_mb'].max():.0f}",
                own["converged"].eq(False).sum(),
            )
            for name, own in groups
        ]
        page.table(
            (title, "Data sets", *(METRICS[metric].label for metric in metrics), "CPU s", "Peak MB", "Not converged"),
            rows,
        )

    def _alignments(self, page: Document, table: Table) -> None:
        columns = {"n": 0, "neff": 2, "meff": 0, "identity": 3, "rate": 2}
        rows = [
            (" ".join(names), len(own), *(cell(own, column, digits) for column, digits in columns.items()))
            for names, own in table.drop_duplicates("dataset").groupby(["condition", "setting"], sort=False)
        ]
        page.table(("Alignments", "Data sets", "N", "Neff", "Sum of weights", "Identity", "Rate"), rows)

    def _noise(self) -> None:
        pairs = self.table[["method", "protocol"]].drop_duplicates().itertuples(index=False)
        noise = {
            f"{method} {protocol}".strip(): own
            for method, protocol in pairs
            if (own := noise_differences(self.table, method, protocol))
        }
        if noise:
            self.page.add("heading", "Noise by source")
            self._figure(
                "noise",
                "Paired differences in precision; trees are compared after the entropy correction.",
                figures.noise_curves,
                noise,
            )
            keys = [
                key for key, source in SOURCES.items() if source.colour and any(key in own for own in noise.values())
            ]
            rows = [
                (title, *(with_interval(interval(own[key][:, -1])) if key in own else "–" for key in keys))
                for title, own in noise.items()
            ]
            self.page.table(("Lost at the top L by", *(SOURCES[key].name for key in keys)), rows)

    def _sections(self, table: Table) -> dict[str, list[str]]:
        """The metrics of whole models that have a value here, by section."""
        sections = defaultdict[str, list[str]](list)
        for name in self.study.spec["metrics"]:
            if (section := METRICS[name].section) and table[name].notna().any():
                sections[section].append(name)
        return sections

    def _whole_models(self, page: Document | None = None, table: Table = None) -> None:
        """With figures on the main page, and only tables on a truth's."""
        fits = (self.table if table is None else table).drop_duplicates(["dataset", "method"])
        for section, metrics in self._sections(fits).items():
            by_fit = fits.dropna(subset=metrics, how="all").groupby(["condition", "setting", "method"], sort=False)
            groups = [(f"{condition} {setting}".strip(), method, own) for (condition, setting, method), own in by_fit]
            (page or self.page).add("heading", section)
            if not page:
                self._figure(
                    _file_name(section).lower(),
                    f"{section}, by method and kind of alignment.",
                    figures.by_method,
                    groups,
                    metrics,
                )
            (page or self.page).table(
                ("Alignments", "Method", *(METRICS[name].label for name in metrics)),
                [(condition, method, *(cell(own, name) for name in metrics)) for condition, method, own in groups],
            )

    def _truth_pages(self, entries: figures.Entries) -> None:
        rows, links = [], []
        for number, (truth, own) in enumerate(self.table.groupby("truth", sort=False), 1):
            name = f"{number}-{_file_name(truth)}"
            page = self.pages[f"families/{name}"] = Document(f"{self.page.title}: {truth}", "../figures")
            drawn = [(method, correction, each[each["truth"] == truth]) for method, correction, each in entries]
            if drawn := [entry for entry in drawn if len(entry[2])]:
                page.figure(
                    f"family-{name}",
                    render(partial(figures.precision_curves, drawn), "svg")[0],
                    "Precision on contacts.",
                )
            self._alignments(page, own)
            groups = own.groupby(["condition", "setting", "method", "correction"], sort=False)
            self._scores(
                page,
                [
                    (f"{condition} {setting}: {entry_label(*entry)}", each)
                    for (condition, setting, *entry), each in groups
                ],
                "Alignments and method",
            )
            self._whole_models(page, own)
            rows.append(
                (
                    truth,
                    own["length"].iloc[0],
                    own["dataset"].nunique(),
                    cell(drawn[0][2], self.metric) if drawn else "–",
                )
            )
            links.append(f"families/{name}")
        self.page.add("heading", "Each truth")
        self.page.table(("Truth", "L", "Data sets", f"{METRICS[self.metric].label} of its leading method"), rows, links)
