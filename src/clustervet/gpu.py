"""The door to CuPy, for `device="cuda"`."""

from typing import Any

from clustervet.errors import InputError
from clustervet.validation import check_choice


def cupy_for(device: str) -> Any:
    """None for "cpu"; for "cuda", the cupy module, once a GPU has answered."""
    check_choice(device, "device", ("cpu", "cuda"))
    if device == "cpu":
        return None
    try:
        import cupy

        cupy.cuda.runtime.getDeviceCount()
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f'Device "cuda" needs an NVIDIA GPU and CuPy ({error}). Install the CuPy for your '
            'CUDA version, such as cupy-cuda13x, or use device "cpu".'
        ) from None
    return cupy
