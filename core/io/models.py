"""Models and truths in any format: told apart by content when read, and by ending when written."""

from pathlib import Path

from ..errors import PottsbenchError
from ..model import PottsModel
from ..truth import Truth
from . import braw, native
from .files import PathLike, about, read_bytes, suffix, write_bytes

MODEL_SUFFIXES = (".npz", ".braw")
TRUTH_FILE = "truth.npz"


def read_truth(path: PathLike) -> Truth:
    """Read a model file, with its contacts if it has any, or the truth of a data set's folder."""
    file = Path(path) / TRUTH_FILE if Path(path).is_dir() else path
    with about(file):
        content = read_bytes(file)
        return native.parse(content) if content.startswith(b"PK") else Truth(braw.parse(content))


def read_model(path: PathLike) -> PottsModel:
    return read_truth(path).model


def check_model_path(path: PathLike) -> None:
    if suffix(path) not in MODEL_SUFFIXES:
        raise PottsbenchError(f"{path}: a model's name must end in {' or '.join(MODEL_SUFFIXES)}")


def write_model(model: PottsModel | Truth, path: PathLike) -> None:
    """Write `.npz`, or CCMpred's `.braw`, which has no place for a truth's contacts."""
    check_model_path(path)
    truth = Truth.of(model)
    with about(path):
        content = braw.render(truth.model) if suffix(path) == ".braw" else native.render(truth)
    write_bytes(path, content)
