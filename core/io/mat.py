"""CCMpred's `.mat`: L lines of L scores, and a last line of JSON."""

import json
import re

import numpy as np

from ..errors import PottsbenchError
from ..prediction import Prediction
from .ccmpred import META
from .tables import Rows


def parse(rows: Rows, text: str) -> Prediction:
    """Takes the numbered lines of data, split into fields."""
    scores = np.empty((len(rows), len(rows[0][1])))
    for index, (line, fields) in enumerate(rows):
        if len(fields) != len(rows):
            raise PottsbenchError(f"line {line} has {len(fields)} fields, but a matrix of {len(rows)} lines is square")
        try:
            scores[index] = fields
        except ValueError as error:
            raise PottsbenchError(f"line {line}: {error}") from None
    sequence = re.search(rf'^{META}.*"sequence": "([^"]{{{len(rows)}}})"', text, re.MULTILINE)
    return Prediction(symmetric(scores), sequence[1] if sequence else None)


def symmetric(scores: np.ndarray) -> np.ndarray:
    """One filled triangle is mirrored; two are averaged."""
    for triangle in (scores, scores.T):
        if not np.nan_to_num(np.tril(triangle, -1)).any():
            return np.triu(triangle) + np.triu(triangle, 1).T
    with np.errstate(invalid="ignore", over="ignore"):
        return (scores + scores.T) / 2


def render(prediction: Prediction) -> str:
    """Pairs with no score get the lowest one, since other readers expect a number everywhere."""
    scores = prediction.scores.copy()
    scores[np.isnan(scores)] = np.nanmin(scores, initial=0)
    np.fill_diagonal(scores, 0)
    details = prediction.details
    # The names that the CCMgen paper's scripts look up; their "neff" is the sum of the weights.
    msafile = {"ncol": len(scores), "nrow": details.get("n"), "neff": details.get("meff")}
    msafile["diversity"] = details["n"] ** 0.5 / len(scores) if "n" in details else None
    step = {"msafile": msafile, "results": {"opt_code": 0 if details.get("converged", True) else 2}}
    meta = {"method": "pottsbench", "workflow": [step], "sequence": prediction.sequence}
    lines = ["\t".join([f"{value:.9g}" for value in row]) for row in scores.tolist()]
    return "\n".join([*lines, META + json.dumps(meta)]) + "\n"
