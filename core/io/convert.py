"""From one format to another."""

from dataclasses import replace

from ..errors import PottsbenchError
from .alignments import ALIGNMENT_SUFFIXES, read_alignment, write_alignment
from .files import PathLike, suffix
from .models import MODEL_SUFFIXES, read_truth, write_model
from .predictions import PREDICTION_SUFFIXES, read_prediction, write_prediction
from .trees import TREE_SUFFIXES, read_tree, write_tree


def convert(source: PathLike, target: PathLike, *, alphabet: str | None = None, drop_gap_state: bool = False) -> None:
    """The ending of `target` says what both are: models, alignments, trees or predictions."""
    ending = suffix(target)
    if ending in MODEL_SUFFIXES:
        truth = read_truth(source, alphabet)
        if drop_gap_state:
            model = truth.potts.with_alphabet(truth.model.alphabet.without_gap_state())
            truth = replace(truth, model=model)
        write_model(truth, target)
    elif drop_gap_state:
        raise PottsbenchError("only a model has a gap state to drop")
    elif ending in ALIGNMENT_SUFFIXES:
        write_alignment(read_alignment(source, alphabet), target)
    elif ending in TREE_SUFFIXES:
        write_tree(read_tree(source), target)
    elif ending in PREDICTION_SUFFIXES:
        write_prediction(read_prediction(source), target)
    else:
        endings = ", ".join((*MODEL_SUFFIXES, *ALIGNMENT_SUFFIXES, *TREE_SUFFIXES, *PREDICTION_SUFFIXES))
        raise PottsbenchError(f"{target}: the name must end in one of {endings}")
