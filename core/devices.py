"""Choosing the device that kernels run on."""

from ..engine.backend import Backend, DeviceError, backend
from .errors import PottsbenchError


def device_backend(device: str) -> Backend:
    try:
        return backend(device)
    except DeviceError as error:
        raise PottsbenchError(str(error)) from error
