"""The NVIDIA back end, in numba-cuda. Call `require_card` before importing its modules."""

import os
from importlib.util import find_spec

from ..backend import DeviceError


def require_card() -> None:
    is_simulated = os.environ.get("NUMBA_ENABLE_CUDASIM", "0") != "0"
    if not (is_simulated or find_spec("numba_cuda")):
        raise DeviceError("the device cuda needs numba-cuda: install pottsbench with the extra `cuda`")
    from numba import cuda

    try:
        if cuda.is_available():
            return
        cause = ""
    except Exception as error:  # a missing driver fails in many ways, by version
        cause = f" ({error})"
    raise DeviceError(
        f"the device cuda needs an NVIDIA card and its driver, for CUDA 12 or later; none was found{cause}"
    )
