"""Predictions in any format: told apart by content when read, and by ending when written."""

from ..errors import PottsbenchError
from ..prediction import Prediction
from . import mat, pair_list
from .files import PathLike, about, read_text, suffix, write_text
from .models import MODEL_SUFFIXES, read_model
from .tables import data_rows

_RENDERERS = {".tsv": pair_list.render_table, ".mat": mat.render, ".rr": pair_list.render_rr}


def read_prediction(path: PathLike) -> Prediction:
    """Read a matrix, a table of pairs or CASP RR; or a model, whose scores are its coupling norms."""
    if suffix(path) in MODEL_SUFFIXES:
        return Prediction.of(read_model(path))
    with about(path):
        text = read_text(path)
        rows = data_rows(text)
        first = rows[0][1]
        if first[0] == "PFRMAT":
            return pair_list.parse_rr(rows)
        is_matrix = suffix(path) == ".mat" or (len(first) > 3 and not first[0].isalpha())
        return mat.parse(rows, text) if is_matrix else pair_list.parse_table(rows)


def check_prediction_path(path: PathLike) -> None:
    if suffix(path) not in _RENDERERS:
        raise PottsbenchError(f"{path}: a prediction's name must end in one of {', '.join(_RENDERERS)}")


def write_prediction(prediction: Prediction, path: PathLike) -> None:
    """Write a ranked table (`.tsv`), CCMpred's matrix (`.mat`) or CASP's list (`.rr`)."""
    check_prediction_path(path)
    write_text(path, _RENDERERS[suffix(path)](prediction))
