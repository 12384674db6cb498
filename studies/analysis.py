"""Summaries of a study's table: who leads, and where the noise comes from."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..evaluate.labels import correction_label, with_interval
from ..evaluate.noise import differences, interval
from .metrics import METRICS
from .results import Study, Table

_ROLES = {"star": "star", "binary": "binary", "independent": "independent", "family": "twin"}
_MANY_TRUTHS = 3


def unit_of(rows: Table) -> list[str]:
    """What is independent: whole truths if there are several, and otherwise replicates."""
    return ["truth"] if rows["truth"].nunique() >= _MANY_TRUTHS else ["truth", "replicate"]


def by_unit(rows: Table, column: str) -> Table:
    """Each independent unit's mean of a column of numbers or of curves."""
    rows = rows.dropna(subset=column)
    return (
        pd.DataFrame(np.array(rows[column].tolist(), float), pd.MultiIndex.from_frame(rows[unit_of(rows)]))
        .groupby(level=unit_of(rows))
        .mean()
    )


def mean_of(rows: Table, column: str) -> dict[str, Any] | None:
    """With its interval; None if there is no value."""
    if rows[column].isna().all():
        return None
    values = by_unit(rows, column).to_numpy()
    return interval(values if column == "curve" else values[:, 0])


def cell(rows: Table, column: str, digits: int = 3) -> str:
    return with_interval(figure, digits) if (figure := mean_of(rows, column)) else "–"


def entry_label(method: str, correction: str) -> str:
    return f"{method}, {correction_label(correction)}"


def with_signal(table: Table) -> Table:
    """Null truths have nothing to find, so they count in no ranking, unless there is nothing else."""
    return table if table["null"].all() else table[~table["null"]]


def leaderboard(study: Study) -> list[tuple[str, str, Table]]:
    """Each method and correction with its rows, best first, on the data sets that most methods share.

    A method that has run on fewer than half as many data sets as the busiest does not narrow the others'. It
    comes last, with the shared data sets that it has, or else with its own.
    """
    table, metric = with_signal(study.table), study.primary_metric
    covered = table.groupby("method", sort=False)["dataset"].agg(set)
    usual = covered[covered.map(len) >= covered.map(len).max() / 2]
    shared = set.intersection(*usual) or set.union(*usual)
    apart = covered.index[covered.map(shared.isdisjoint)]
    groups = table[table["dataset"].isin(shared) | table["method"].isin(apart)].groupby(
        ["method", "correction"], sort=False
    )
    sign = -1 if METRICS[metric].higher_is_better else 1
    entries = [(*names, rows) for names, rows in groups]
    return sorted(
        entries,
        key=lambda entry: (
            entry[0] not in usual,
            sign * (mean_of(entry[2], metric) or {"mean": sign * np.inf})["mean"],
        ),
    )


def headline(study: Study) -> str:
    if study.table.empty:
        return "No task has a result."
    (method, correction, rows), metric = leaderboard(study)[0], study.primary_metric
    figure = f"{METRICS[metric].label}: {cell(rows, metric)}"
    name = f"{method} ({correction_label(correction)})" if METRICS[metric].is_of_the_score else method
    return f"{name} leads on {len(rows)} data sets. {figure}."


def noise_differences(table: Table, method: str, protocol: str) -> dict[str, NDArray[np.float64]]:
    """By source, a curve for each unit that has all the protocol's trees; none without a star and a binary tree."""
    rows = table[(table["method"] == method) & (table["protocol"] == protocol) & ~table["null"]]
    rows = rows[rows["tree"].isin(_ROLES) & rows["correction"].isin(["none", "entropy"])]
    # Only sizes that every tree has are compared.
    sizes = rows.groupby(["truth", "n"])["tree"].transform("nunique")
    rows = rows[sizes == rows["tree"].nunique()]
    groups = rows.groupby(["tree", "correction"])
    curves = {(_ROLES[tree], correction): by_unit(own, "curve") for (tree, correction), own in groups}
    if any((tree, correction) not in curves for tree in ("star", "binary") for correction in ("none", "entropy")):
        return {}
    units = sorted(set.intersection(*(set(own.index) for own in curves.values())))
    return differences({key: own.loc[units].to_numpy() for key, own in curves.items()}) if units else {}


def rank_agreement(table: Table, metric: str) -> dict[str, list[float]]:
    """For each condition and family, Spearman's r of the methods' ranking with that on the real family."""
    wide = (
        with_signal(table)
        .pivot_table(metric, ["truth", "condition", "tree"], ["method", "correction"])
        .reset_index("tree")
    )
    is_real, wide = wide["tree"] == "real", wide.drop(columns="tree", level=0)
    real, agreement = wide[is_real].groupby("truth").first(), {}
    for (truth, condition), scores in wide[~is_real].iterrows():
        if (
            truth in real.index
            and (both := pd.concat([scores, real.loc[truth]], axis=1).dropna()).shape[0] > 3
            and both.nunique().min() > 1
        ):
            agreement.setdefault(condition, []).append(both.corr("spearman").iloc[0, 1])
    return agreement
