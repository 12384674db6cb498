"""Predictions in any format: told apart by content when read, and by ending when written."""

import csv

from ..errors import PottsbenchError
from ..prediction import Prediction
from . import mat, pair_list
from .files import PathLike, about, read_text, suffix, write_text
from .models import MODEL_SUFFIXES, read_model

_RENDERERS = {".tsv": pair_list.render_table, ".mat": mat.render, ".rr": pair_list.render_rr}


def read_prediction(path: PathLike) -> Prediction:
    """Read a matrix, a table of pairs or CASP RR; or a model, whose scores are its coupling norms."""
    if suffix(path) in MODEL_SUFFIXES:
        return Prediction.of(read_model(path))
    with about(path):
        text = read_text(path)
        rows = _data_rows(text)
        first = rows[0][1]
        if first[0] == "PFRMAT":
            return pair_list.parse_rr(rows)
        is_matrix = suffix(path) == ".mat" or (len(first) > 3 and not first[0].isalpha())
        return mat.parse(rows, text) if is_matrix else pair_list.parse_table(rows)


def _data_rows(text: str) -> pair_list.Rows:
    """The lines that are neither blank nor comments, numbered and split into fields."""
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;") and line[0] != "#"]
    if not lines:
        raise PottsbenchError("there are no scores")
    separator = next((sign for sign in "\t;," if sign in lines[0][1].strip()), None)
    if separator is None:
        return [(number, line.split()) for number, line in lines]
    try:
        table = [next(csv.reader([line.rstrip(separator + " ")], delimiter=separator)) for _, line in lines]
    except csv.Error as error:
        raise PottsbenchError(f"this is not a table of scores ({error})") from error
    return [(number, [field.strip() for field in fields]) for (number, _), fields in zip(lines, table, strict=True)]


def check_prediction_path(path: PathLike) -> None:
    if suffix(path) not in _RENDERERS:
        raise PottsbenchError(f"{path}: a prediction's name must end in one of {', '.join(_RENDERERS)}")


def write_prediction(prediction: Prediction, path: PathLike) -> None:
    """Write a ranked table (`.tsv`), CCMpred's matrix (`.mat`) or CASP's list (`.rr`)."""
    check_prediction_path(path)
    write_text(path, _RENDERERS[suffix(path)](prediction))
