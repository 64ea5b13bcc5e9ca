"""How kernels are compiled: without the GIL, and cached on disk where that is possible."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers on its first call."""
    # Numba notices edits to a kernel's own file only. The name keys its cache by the rest.
    function.__qualname__ += f"_{_imported_code(function.__module__):08x}"
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # With no writable cache folder Numba raises, and every process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, to be merged into its callers."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **options)(function))


@cache
def _imported_code(module: str) -> int:
    """A checksum of `simd`, and of the constants and compiled code that this module imports."""
    checksum = zlib.crc32(Path(__file__).with_name("simd.py").read_bytes())
    imported = vars(sys.modules[module]).values()
    constants = [v for name, v in vars(sys.modules[module]).items() if name.isupper()]
    numbers = [value for value in constants if isinstance(value, int | float | tuple)]
    checksum = zlib.crc32(repr(numbers).encode(), checksum)
    homes = {value.__module__ for value in imported if numba.extending.is_jitted(value)}
    for home in sorted(homes - {module}):
        source = Path(str(sys.modules[home].__file__)).read_bytes()
        checksum = zlib.crc32(source, checksum ^ _imported_code(home))
    return checksum
