"""The letters of formats that do not store them."""

import logging

from ..alphabet import GAP, PROTEIN, class_alphabet
from ..errors import PottsbenchError

_logger = logging.getLogger(__name__)


def assumed_letters(states: int, given: str | None) -> str:
    """Those given, in the file's order; or else the usual ones for that many states."""
    if given:
        usual = {"protein": PROTEIN.letters, "rna": "ACGU", "dna": "ACGT"}.get(given.lower())
        letters = GAP * (states > len(usual)) + usual if usual else given.upper()
        if len(letters) != states:
            raise PottsbenchError(f"the model has {states} states, but the alphabet {letters} has {len(letters)}")
        return letters
    letters = {20: PROTEIN.letters, 21: GAP + PROTEIN.letters}.get(states) or class_alphabet(states).letters
    _logger.info(
        "The file does not store its letters. They are taken as %s; `convert --alphabet` sets others.", letters
    )
    return letters
