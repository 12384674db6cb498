"""Models and truths in any format: told apart by content when read, and by ending when written."""

from pathlib import Path

from ..alphabet import PROTEIN, Alphabet
from ..errors import PottsbenchError
from ..model import PottsModel
from ..truth import Model, Truth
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
    truth = read_truth(path)
    with about(path):
        return truth.potts


def check_model_path(path: PathLike, alphabet: Alphabet) -> None:
    if suffix(path) not in MODEL_SUFFIXES:
        raise PottsbenchError(f"{path}: a model's name must end in {' or '.join(MODEL_SUFFIXES)}")
    if suffix(path) == ".braw" and set(alphabet.letters) != set(PROTEIN.letters):
        raise PottsbenchError(f"{path}: .braw holds the 20 amino acids, not {alphabet.letters}; use .npz")


def write_model(model: Model | Truth, path: PathLike) -> None:
    """Write `.npz`, or CCMpred's `.braw`, which has no place for a truth's contacts."""
    truth = Truth.of(model)
    check_model_path(path, truth.model.alphabet)
    write_bytes(path, braw.render(truth.potts) if suffix(path) == ".braw" else native.render(truth))
