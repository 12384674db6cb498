"""The binary parameters of plmc and EVcouplings ("plmc_v2")."""

import numpy as np

from ..alphabet import GAP
from ..model import PottsModel
from ..numbering import Numbering
from ..statistics import all_pairs


def _layout(length: int, states: int, rows: int) -> np.dtype:
    sites, blocks = (length, states), (length * (length - 1) // 2, states, states)
    return np.dtype(
        [
            ("sizes", "<i4", 5),
            ("settings", "<f4", 5),
            ("alphabet", f"S{states}"),
            ("neighbours", "<f4", (rows,)),
            ("focus", f"S{length}"),
            ("numbers", "<i4", (length,)),
            ("frequencies", "<f4", sites),
            ("fields", "<f4", sites),
            ("pair_frequencies", "<f4", blocks),
            ("couplings", "<f4", blocks),
        ]
    )


def is_plmc(content: bytes) -> bool:
    """The format has no signature, but it starts with a small L and a small q."""
    length, states = (int.from_bytes(content[start : start + 4], "little") for start in (0, 4))
    return 0 < length < 2**16 and 1 < states < 256


def parse(content: bytes) -> PottsModel:
    """The residue numbers become the columns' original numbers."""
    length, states, valid, invalid = np.frombuffer(content, "<i4", 4).tolist()
    (record,) = np.frombuffer(content, _layout(length, states, valid + invalid))
    numbers = record["numbers"].astype(np.int64)
    numbering = Numbering(numbers - 1, int(numbers[-1])) if numbers[0] > 0 else None
    return PottsModel.in_order(
        record["alphabet"].decode(), record["fields"], all_pairs(length), record["couplings"], numbering
    )


def render(model: PottsModel) -> bytes:
    """The frequencies that the format also holds are not known here, and are written as uniform."""
    states, letters = len(model.alphabet), model.alphabet.gap_first
    record = np.zeros(1, _layout(model.length, states, 1))[0]
    record["sizes"], record["settings"], record["neighbours"] = (model.length, states, 1, 0, 0), (0.2, 0, 0, 0, 1), 1
    record["alphabet"], record["numbers"] = letters, model.numbering.columns + 1
    record["focus"] = model.likeliest_letters().replace(GAP, "")
    record["frequencies"], record["pair_frequencies"] = 1 / states, 1 / states**2
    record["fields"], record["couplings"] = model.arrays_in_order(letters, dense=True)
    return record.tobytes()
