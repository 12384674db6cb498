"""The claims of the CCMgen paper beside a study's own values."""

import numpy as np
from numpy.typing import NDArray

from ..evaluate.labels import with_interval
from ..evaluate.noise import CONFIDENCE, interval
from .analysis import Table, by_unit, cell, noise_differences

HEADER = ("Quantity", "Alignments", "Families", "Paper", "Here")


def ccmgen_claims(table: Table) -> list[tuple[str, str, int, str, str]]:
    """From Vorberg, Seemayer and Söding (2018). Needs `plm`, and the corrections `none`, `apc` and `entropy`."""
    claims, plm = [], table[(table["method"] == "plm") & ~table["null"]]
    for protocol in table["protocol"].unique():
        for method in ("plm", "pcd"):
            noise = noise_differences(table, method, protocol)
            for entropic, phylogenetic, trees in (
                ("entropic", "phylogenetic", "star and binary"),
                ("entropic_twin", "phylogenetic_twin", "twin"),
            ):
                if phylogenetic in noise:
                    ratio = _ratio(noise[entropic][:, -1], noise[phylogenetic][:, -1])
                    paper = "about 2" if trees != "twin" else "–"
                    claims.append(
                        (
                            f"Entropic / phylogenetic noise, {method}",
                            f"{protocol} {trees}",
                            len(noise[entropic]),
                            paper,
                            ratio,
                        )
                    )
    for condition, rows in plm.groupby("condition", sort=False):
        tree, raw = rows["tree"].iloc[0], rows[rows["correction"] == "none"]
        if tree not in ("real", "star", "binary"):
            continue
        families = raw["truth"].nunique()
        if "apc_entropy_correlation" in raw:
            paper = {"real": "0.971", "star": "0.975", "binary": "0.983"}[tree] + " (1c9oA)"
            own = raw[raw["truth"] == "1c9oA"]["apc_entropy_correlation"]
            here = cell(raw, "apc_entropy_correlation") + (f" ({own.mean():.3f})" if len(own) else "")
            claims.append(("Correlation of the APC and entropy terms", condition, families, paper, here))
        if tree == "real" and "entropy_alpha" in raw and families > 3:
            claims.append(
                (
                    "Correlation of α with √N / L",
                    condition,
                    families,
                    "about linear",
                    _correlation(raw["n"] ** 0.5 / raw["length"], raw["entropy_alpha"]),
                )
            )
        paper = {"real": "–", "star": "a tie", "binary": "APC slightly ahead"}[tree]
        claims.append(
            (
                "Precision at L, APC less entropy correction",
                condition,
                families,
                paper,
                _gain(rows, "correction", "apc", "entropy"),
            )
        )
    for condition, rows in table[table["correction"] == "apc"].groupby("condition", sort=False):
        if families := rows[rows["method"] == "pcd"]["truth"].nunique():
            claims.append(
                (
                    "Precision at L with APC, pcd less plm",
                    condition,
                    families,
                    "equal",
                    _gain(rows, "method", "pcd", "plm"),
                )
            )
    return sorted(claims, key=lambda claim: [each[0] for each in claims].index(claim[0]))


def _gain(rows: Table, column: str, first: str, second: str) -> str:
    paired = rows[rows[column] == first].merge(rows[rows[column] == second][["dataset", "precision_L"]], on="dataset")
    paired["gain"] = paired["precision_L_x"] - paired["precision_L_y"]
    return with_interval(interval(by_unit(paired, "gain").to_numpy()[:, 0])) if len(paired) else "–"


def _ratio(above: NDArray[np.float64], below: NDArray[np.float64]) -> str:
    """Of the means, with a bootstrap interval over the pairs."""
    draws = np.random.default_rng(0).integers(len(above), size=(10_000, len(above)))
    if np.quantile(below[draws].mean(axis=1), (1 - CONFIDENCE) / 2) <= 0:
        return f"{above.mean():.3f} / {below.mean():.3f}, unbounded"
    ratios = above[draws].mean(axis=1) / np.maximum(below[draws].mean(axis=1), 1e-12)
    low, high = np.quantile(ratios, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return f"{above.mean() / below.mean():.1f} ({low:.1f} to {high:.1f})"


def _correlation(x: Table, y: Table) -> str:
    from scipy.stats import pearsonr

    result: Table = pearsonr(x, y)
    low, high = result.confidence_interval(CONFIDENCE)
    return f"{result.statistic:.2f} ({low:.2f} to {high:.2f})"
