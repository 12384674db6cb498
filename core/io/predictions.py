"""Predictions in any format: told apart by content when read, and by ending when written."""

import re

from ..errors import PottsbenchError
from ..prediction import Prediction
from . import arrays, mat, models, pair_list
from .files import PathLike, about, as_text, read_bytes, suffix, write_text
from .tables import data_rows

_RENDERERS = {".tsv": pair_list.render_table, ".mat": mat.render, ".rr": pair_list.render_rr}


PREDICTION_SUFFIXES = tuple(_RENDERERS)


def read_prediction(path: PathLike) -> Prediction:
    """Read a matrix, as text or `.npy`, or a list of pairs; or a model, whose scores are its coupling norms."""
    with about(path):
        content = read_bytes(path)
        if content.startswith(arrays.MAGIC) and (matrix := arrays.parse(content)).shape == matrix.T.shape:
            return Prediction(mat.symmetric(matrix))
        if content.startswith(arrays.MAGIC) or models.kind_of(content) or suffix(path) == ".j":
            return Prediction.of(models.parse(content).potts)
        text = as_text(content)
        rows = data_rows(text)
        first = rows[0][1]
        if first[0].upper() == "PFRMAT":
            return pair_list.parse_rr(rows)
        is_numbers = all(re.fullmatch(r"[-+]?(\d|\.\d|nan|inf).*", field, re.IGNORECASE) for field in first)
        return (
            mat.parse(rows, text)
            if is_numbers and (len(first) > 3 or suffix(path) == ".mat")
            else pair_list.parse_table(rows)
        )


def check_prediction_path(path: PathLike) -> None:
    if suffix(path) not in _RENDERERS:
        raise PottsbenchError(f"{path}: a prediction's name must end in one of {', '.join(_RENDERERS)}")


def write_prediction(prediction: Prediction, path: PathLike) -> None:
    """Write a ranked table (`.tsv`), CCMpred's matrix (`.mat`) or CASP's list (`.rr`)."""
    check_prediction_path(path)
    write_text(path, _RENDERERS[suffix(path)](prediction))
