"""CCMpred's `.braw` models: one MessagePack map, with 20 fields a site and 21 × 21 couplings a pair."""

from typing import Any

import msgpack
import numpy as np

from ..alphabet import PROTEIN, Alphabet
from ..errors import PottsbenchError
from ..model import PottsModel
from ..numbering import Numbering

_WITH_GAP = Alphabet("ARNDCQEGHILKMFPSTWYV-")


def parse(content: bytes) -> PottsModel:
    """Gives the model over the 20 residues, which is what CCMgen samples. Dropped columns are left out."""
    try:
        return _model(msgpack.unpackb(content, object_hook=_compact))
    except PottsbenchError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise PottsbenchError("this is neither a pottsbench model (.npz) nor a whole CCMpred one (.braw)") from error


def _compact(entry: dict[str, Any]) -> dict[str, Any]:
    """Turn each block into an array as it is read; as Python floats they take eight times the memory."""
    return entry | {"x": np.array(entry["x"], np.float32).reshape(21, 21)[:20, :20]} if "x" in entry else entry


def _model(raw: dict[str, Any]) -> PottsModel:
    if raw["format"] != "ccm-1":
        raise PottsbenchError(f"the CCMpred format {raw['format']!r} is unknown")
    fields = np.array(raw["x_single"], np.float32).reshape(raw["ncol"], 20)
    blocks: dict[tuple[int, int], Any] = {}
    for entry in raw["x_pair"].values():
        i, j, block = entry["i"], entry["j"], entry["x"]
        pair, block = ((i, j), block) if i < j else ((j, i), block.T)
        if not np.array_equal(blocks.setdefault(pair, block), block, equal_nan=True):
            raise PottsbenchError(f"the pair {i + 1}, {j + 1} is listed twice, with different couplings")
    blocks = {pair: block for pair, block in blocks.items() if block.any()}
    pairs = np.array(list(blocks), np.int64).reshape(-1, 2)
    kept = np.count_nonzero(fields, axis=1) > 0
    kept[pairs] = True
    # CCMpredPy writes the columns that it dropped as all zeros, and lists them.
    workflow = (raw.get("meta") or {}).get("workflow") or [{}]
    kept |= ~np.isin(np.arange(len(fields)), workflow[0].get("msafile", {}).get("gapped_positions") or [])
    model = PottsModel(
        _WITH_GAP.without_gap_state(),
        fields[kept],
        (np.cumsum(kept) - 1)[pairs],
        list(blocks.values()),
        Numbering.plain(len(fields)).select(kept),
    )
    return model.with_alphabet(PROTEIN)


def render(model: PottsModel) -> bytes:
    model = model.with_alphabet(_WITH_GAP.without_gap_state())
    columns, span = model.numbering.columns, model.numbering.span
    blocks = zip(columns[model.pairs].tolist(), np.pad(model.couplings, ((0, 0), (0, 1), (0, 1))), strict=True)
    dropped = np.setdiff1d(np.arange(span), columns).tolist()
    raw = {
        "format": "ccm-1",
        "ncol": span,
        "x_single": model.numbering.spread_rows(model.fields.T, 0).T,
        "x_pair": {f"{i}/{j}": {"i": i, "j": j, "x": block} for (i, j), block in blocks},
        "meta": {
            "method": "pottsbench",
            "workflow": [{"msafile": {"ncol": span, "gapped_positions": dropped}}],
        },
    }
    return msgpack.Packer(use_single_float=True, default=lambda array: array.ravel().tolist()).pack(raw)
