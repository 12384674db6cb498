"""ACE's `.j`: a line of fields for each site, then a line of couplings for each pair, less one reference state."""

import logging

import numpy as np

from ..alphabet import class_alphabet
from ..errors import PottsbenchError
from ..model import ABSENT_FIELD, PottsModel
from ..statistics import all_pairs

_logger = logging.getLogger(__name__)


def parse(text: str) -> PottsModel:
    """At each site, A is the reference state, and B, C, … are the listed ones."""
    lines = [np.array(line.split(), np.float32) for line in text.split("\n") if line.strip()]
    length = round(((1 + 8 * len(lines)) ** 0.5 - 1) / 2)
    sizes, pairs = np.array([len(line) for line in lines[:length]]), all_pairs(length)
    if [len(line) for line in lines[length:]] != sizes[pairs].prod(axis=1).tolist():
        raise ValueError("the lines' lengths do not fit together")
    if all(line.min() >= 0 and line.sum() <= 1.001 for line in lines) and any(line.any() for line in lines):
        raise PottsbenchError("these look like ACE's frequencies (.p), not its parameters (.j)")
    alphabet = class_alphabet(sizes.max() + 1)
    fields = np.full((length, len(alphabet)), ABSENT_FIELD)
    couplings = np.zeros((len(pairs), len(alphabet), len(alphabet)))
    for own, line in zip(fields, lines, strict=False):
        own[: len(line) + 1] = [0, *line]
    for block, (rows, columns), line in zip(couplings, sizes[pairs], lines[length:], strict=True):
        block[1 : rows + 1, 1 : columns + 1] = line.reshape(rows, columns)
    _logger.info("ACE does not store its letters. At each site, A is its reference state and B, C, … are the others.")
    return PottsModel(alphabet, fields, pairs, couplings)
