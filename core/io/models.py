"""Models and truths in any format: told apart by content when read, and by ending when written."""

import logging
from pathlib import Path

from ..alphabet import PROTEIN, Alphabet
from ..errors import PottsbenchError
from ..model import PottsModel
from ..truth import Model, Truth
from . import ace, arrays, ccmpred, mi3, native, parameter_list, plmc
from .files import PathLike, about, as_text, read_bytes, suffix, write_bytes

_logger = logging.getLogger(__name__)

TRUTH_FILE = "truth.npz"

_RENDERERS = {
    ".braw": ccmpred.render_braw,
    ".raw": ccmpred.render_raw,
    ".params": plmc.render,
    ".model": plmc.render,
    ".dat": parameter_list.render,
    ".npy": mi3.render,
}
MODEL_SUFFIXES = (".npz", *_RENDERERS)


def read_truth(path: PathLike, alphabet: str | None = None) -> Truth:
    """Read a model file, with its contacts if it has any, or the truth of a data set's folder.

    alphabet: the letters, in the file's order, for the formats of Mi3 and bmDCA, which do not store them.
    """
    file = Path(path) / TRUTH_FILE if Path(path).is_dir() else path
    with about(file):
        return parse(read_bytes(file), alphabet)


def read_model(path: PathLike, alphabet: str | None = None) -> PottsModel:
    truth = read_truth(path, alphabet)
    with about(path):
        return truth.potts


def kind_of(content: bytes) -> str | None:
    """The program whose model this starts like. ACE's and Mi3's have no mark of their own."""
    if content.startswith(b"PK"):
        return "pottsbench"
    if content[:1] and content[0] >> 4 == 8:  # a small MessagePack map
        return "CCMpred .braw"
    if plmc.is_plmc(content):
        return "plmc"
    start = content[: 2**23].decode("utf-8-sig", "replace").replace("\r", "\n")
    if parameter_list.SIGNATURE.search(start[:2000]):
        return "adabmDCA or bmDCA"
    return "CCMpred .raw" if ccmpred.RAW_BLOCK.search(start) else None


def parse(content: bytes, letters: str | None = None) -> Truth:
    parsers = {
        "pottsbench": lambda: native.parse(content),
        "CCMpred .braw": lambda: ccmpred.parse_braw(content),
        "CCMpred .raw": lambda: ccmpred.parse_raw(as_text(content)),
        "plmc": lambda: plmc.parse(content),
        "adabmDCA or bmDCA": lambda: parameter_list.parse(as_text(content), letters),
        None: lambda: mi3.parse(content, letters) if content.startswith(arrays.MAGIC) else ace.parse(as_text(content)),
    }
    kind = kind_of(content)
    try:
        return Truth.of(parsers[kind]())
    except (PottsbenchError, MemoryError):
        raise
    except Exception as error:  # zip, MessagePack, pandas and NumPy each have many ways to say that a file is damaged
        fault = (
            f"a whole {kind} model ({error})"
            if kind
            else "a model of pottsbench, CCMpred, plmc, adabmDCA, bmDCA, Mi3 or ACE"
        )
        raise PottsbenchError(f"this is not {fault}") from error


def check_model_path(path: PathLike, alphabet: Alphabet) -> None:
    if suffix(path) not in MODEL_SUFFIXES:
        raise PottsbenchError(f"{path}: a model's name must end in one of {', '.join(MODEL_SUFFIXES)}")
    if suffix(path) in (".braw", ".raw") and set(alphabet.residues) != set(PROTEIN.letters):
        raise PottsbenchError(f"{path}: CCMpred's formats hold the 20 amino acids, not {alphabet.letters}; use .npz")


def write_model(model: Model | Truth, path: PathLike) -> None:
    """Write by the ending: `.npz`; CCMpred's `.braw` or `.raw`; plmc's `.params`; adabmDCA's `.dat`; Mi3's `.npy`."""
    truth, ending = Truth.of(model), suffix(path)
    check_model_path(path, truth.model.alphabet)
    write_bytes(path, native.render(truth) if ending == ".npz" else _RENDERERS[ending](truth.potts))
    alphabet, numbering = truth.model.alphabet, truth.model.numbering
    if truth.contacts and ending != ".npz":
        _logger.info("%s holds the model, but not the truth's contacts.", path)
    if ending in (".dat", ".npy") and len(numbering) < numbering.span:
        _logger.warning(
            "%s numbers its %d sites in a row; it cannot hold their original columns.", path, len(numbering)
        )
    if ending == ".npy" or (ending == ".dat" and not alphabet.has_gap_state):
        _logger.info("Give the program that reads %s the alphabet %s.", path, alphabet.gap_first)
