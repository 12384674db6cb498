"""A model as a designer of lattice proteins: whether its sequences fold, and whether its energy knows which do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import LatticeProtein, Model, PottsbenchError, PottsModel, Truth
from ..core.equilibrium import CHAINS
from ..engine.streams import resolve_seed
from ..synth import sample, shuffled, typical_rows
from .effects import ranks

FOLDS_ABOVE = 0.5
GROUPS = {
    "designed": "The model's samples",
    "natural": "The truth's samples",
    "shuffled_columns": "Those, shuffled by column",
    "shuffled_whole": "Those, shuffled whole",
}


@dataclass(frozen=True, eq=False)
class Design:
    """For each of the `GROUPS`, its sequences' P_nat in the truth and their energies in the model."""

    p_nat: dict[str, NDArray[np.float64]]
    energies: dict[str, NDArray[np.float64]]
    threshold: float
    mixed: bool | None
    seed: int

    def folding_share(self, group: str = "designed") -> float:
        return float((self.p_nat[group] > self.threshold).mean())

    def separation(self, *groups: str) -> float | None:
        """The chance that a folding sequence of these groups has a lower energy than one that does not fold."""
        folds = np.concatenate([self.p_nat[group] for group in groups]) > self.threshold
        places, count = ranks(-np.concatenate([self.energies[group] for group in groups])), int(folds.sum())
        pairs = count * (len(folds) - count)
        return float((places[folds].sum() - count * (count + 1) / 2) / pairs) if pairs else None

    def to_json(self) -> dict[str, Any]:
        figures = {}
        for group, values in self.p_nat.items():
            low, median, high = np.quantile(values, [0.05, 0.5, 0.95]).tolist()
            figures[group] = {"folding_share": self.folding_share(group), "mean_p_nat": float(values.mean())}
            figures[group] |= {"p_nat_5%": low, "p_nat_median": median, "p_nat_95%": high}
        areas = {"auc": self.separation("natural", "shuffled_columns"), "auc_designed": self.separation("designed")}
        return figures | areas | {"threshold": self.threshold, "mixed": self.mixed, "seed": self.seed}


def design(
    model: PottsModel,
    truth: Truth | Model,
    *,
    count: int = 2000,
    threshold: float = FOLDS_ABOVE,
    sweeps: int | None = None,
    seed: int | None = None,
) -> Design:
    """Fold `count` fresh samples of the model in the lattice `truth`, beside the truth's own and their shuffles."""
    lattice, seed = Truth.of(truth).model, resolve_seed(seed)
    if not isinstance(lattice, LatticeProtein):
        raise PottsbenchError("only a lattice protein can say what folds; this truth is a Potts model")
    if not 0 < threshold < 1:
        raise PottsbenchError(f"the threshold is a P_nat between 0 and 1, not {threshold}")
    model = model.comparable_to(lattice.alphabet, lattice.numbering)
    designed = sample(model, count, sweeps=sweeps, chains=CHAINS, seed=seed)
    natural = typical_rows(lattice, count, seed)
    controls = (shuffled(natural, by, seed=seed) for by in ("column", "whole"))
    rows = dict(zip(GROUPS, (designed.alignment, natural, *controls), strict=True))
    p_nat, energies = ({group: of(own.codes) for group, own in rows.items()} for of in (lattice.p_nat, model.energies))
    return Design(p_nat, energies, threshold, designed.record["mixed"], seed)
