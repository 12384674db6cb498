"""NumPy's `.npy` files of numbers."""

import io

import numpy as np
from numpy.typing import NDArray

from ..errors import PottsbenchError
from .files import PathLike, about, read_bytes

MAGIC = b"\x93NUMPY"


def parse(content: bytes) -> NDArray[np.float64]:
    """A matrix. Nothing is unpickled."""
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False).astype(
            np.float64, casting="same_kind"
        )
    except Exception as error:  # a damaged header raises many kinds
        raise PottsbenchError(f"this is not a whole .npy file of numbers ({error})") from error
    if array.ndim != 2 or array.size == 0:
        raise PottsbenchError(f"expected a matrix, not an array of shape {array.shape}")
    return array


def read_array(path: PathLike) -> NDArray[np.float64]:
    with about(path):
        return parse(read_bytes(path))
