"""Mi3's `J.npy`: shape (pairs, q²), with the fields folded in, and the opposite sign."""

import io

import numpy as np

from ..errors import PottsbenchError
from ..model import PottsModel
from ..statistics import all_pairs
from . import arrays
from .orders import assumed_letters


def parse(content: bytes, letters: str | None) -> PottsModel:
    blocks = arrays.parse(content)
    length, states = round((1 + (1 + 8 * len(blocks)) ** 0.5) / 2), round(blocks.shape[1] ** 0.5)
    if blocks.shape != (length * (length - 1) // 2, states**2):
        raise PottsbenchError(f"an array of shape {blocks.shape} is not Mi3's (L(L − 1)/2, q²)")
    if blocks.min() >= 0 and np.allclose(blocks.sum(axis=1), 1, atol=1e-3):
        raise PottsbenchError("these are pair marginals, not couplings; `pottsbench fit` makes a model of them")
    couplings = -blocks.reshape(-1, states, states)
    return PottsModel.in_order(
        assumed_letters(states, letters), np.zeros((length, states)), all_pairs(length), couplings
    ).zero_sum()


def render(model: PottsModel) -> bytes:
    if model.length < 2:
        raise PottsbenchError("Mi3's format has no fields, so it needs at least two sites")
    fields, couplings = model.arrays_in_order(model.alphabet.gap_first, dense=True)
    first, second = fields[all_pairs(model.length).T] / (model.length - 1)
    buffer = io.BytesIO()
    np.save(buffer, -(couplings + first[:, :, None] + second[:, None, :]).reshape(len(couplings), -1).astype("<f4"))
    return buffer.getvalue()
