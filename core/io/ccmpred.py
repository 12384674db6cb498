"""CCMpred's models: `.braw`, which is MessagePack, and `.raw`, which is text.

Both have 20 fields a site and 21 × 21 couplings a pair. CCMpred in C makes the gap a state, whose field is 0.
CCMpredPy leaves the gap's couplings at 0, and that is read as a model of the 20 residues.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from ..alphabet import Alphabet
from ..errors import PottsbenchError
from ..model import PottsModel

META = "#>META> "
RAW_BLOCK = re.compile(r"^# (\d+) (\d+)[ \t]*$", re.MULTILINE)

_WITH_GAP = Alphabet("ARNDCQEGHILKMFPSTWYV-")

Block = tuple[int, int, NDArray[np.float32]]


def parse_braw(content: bytes) -> PottsModel:
    def compact(entry: dict[str, Any]) -> dict[str, Any]:  # as Python floats, blocks take eight times the memory
        return entry | {"x": np.array(entry["x"], np.float32).reshape(21, 21)} if "x" in entry else entry

    raw = msgpack.unpackb(content, object_hook=compact)
    if raw["format"] != "ccm-1":
        raise PottsbenchError(f"the CCMpred format {raw['format']!r} is unknown")
    fields = np.array(raw["x_single"], np.float32).reshape(raw["ncol"], 20)
    return _model(
        fields, [(entry["i"], entry["j"], entry["x"]) for entry in raw["x_pair"].values()], raw.get("meta") or {}
    )


def parse_raw(text: str) -> PottsModel:
    body, _, meta = text.partition(META)
    fields, *parts = RAW_BLOCK.split(body)
    blocks = [
        (int(i), int(j), np.array(x.split(), np.float32).reshape(21, 21))
        for i, j, x in zip(*[iter(parts)] * 3, strict=True)
    ]
    model_fields = np.array([line.split() for line in fields.split("\n") if line.strip()], np.float32)
    return _model(model_fields, blocks, json.loads(meta or "{}"))


def _model(fields: NDArray[np.float32], listed: list[Block], meta: dict[str, Any]) -> PottsModel:
    blocks: dict[tuple[int, int], Any] = {}
    for i, j, block in listed:
        pair, block = ((i, j), block) if i < j else ((j, i), block.T)
        if not np.array_equal(blocks.setdefault(pair, block), block, equal_nan=True):
            raise PottsbenchError(f"the pair {i + 1}, {j + 1} is listed twice, with different couplings")
    blocks = {pair: block for pair, block in blocks.items() if block.any()}
    model = PottsModel(_WITH_GAP, np.pad(fields, ((0, 0), (0, 1))), list(blocks), list(blocks.values()))
    has_gap = meta.get("gap_state") or model.couplings[:, -1].any() or model.couplings[:, :, -1].any()
    # CCMpredPy writes the columns that it dropped as all zeros, and lists them.
    dropped = (meta.get("workflow") or [{}])[0].get("msafile", {}).get("gapped_positions") or []
    model = model.select_sites(~np.isin(np.arange(model.length), dropped))
    return model.with_alphabet((_WITH_GAP if has_gap else _WITH_GAP.without_gap_state()).standard())


def _parts(model: PottsModel, every_pair: bool) -> tuple[NDArray[np.float32], Iterator[Block], dict[str, Any]]:
    has_gap = model.alphabet.has_gap_state
    model = model.with_alphabet(_WITH_GAP if has_gap else _WITH_GAP.without_gap_state())
    columns, span = model.numbering.columns, model.numbering.span
    fields = model.fields[:, :20] - (model.fields[:, 20:] if has_gap else 0)
    padded = np.pad(model.couplings, ((0, 0), (0, 1 - has_gap), (0, 1 - has_gap)))
    block_of = dict(zip(map(tuple, columns[model.pairs].tolist()), padded, strict=True))
    pairs = ((i, j) for i in range(span) for j in range(i + 1, span)) if every_pair else block_of
    blocks = ((i, j, block_of.get((i, j), np.zeros((21, 21), np.float32))) for i, j in pairs)
    msafile = {"ncol": span, "gapped_positions": np.setdiff1d(np.arange(span), columns).tolist()}
    meta = {"method": "pottsbench", "gap_state": has_gap, "workflow": [{"msafile": msafile}]}
    return model.numbering.spread_rows(fields.T, 0).T, blocks, meta


def render_braw(model: PottsModel) -> bytes:
    fields, blocks, meta = _parts(model, every_pair=False)
    pairs = {f"{i}/{j}": {"i": i, "j": j, "x": block} for i, j, block in blocks}
    raw = {"format": "ccm-1", "ncol": len(fields), "x_single": fields, "x_pair": pairs, "meta": meta}
    return msgpack.Packer(use_single_float=True, default=lambda array: array.ravel().tolist()).pack(raw)


def render_raw(model: PottsModel) -> bytes:
    """CCMpred in C wants every pair, in order."""

    def lines(matrix: NDArray[np.float32]) -> str:
        return ("\t".join(["%.9g"] * matrix.shape[1]) + "\n") * len(matrix) % tuple(matrix.ravel().tolist())

    fields, blocks, meta = _parts(model, every_pair=True)
    return "".join(
        [lines(fields), *(f"# {i} {j}\n{lines(block)}" for i, j, block in blocks), META, json.dumps(meta), "\n"]
    ).encode()
