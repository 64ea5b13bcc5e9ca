"""How kernels are compiled: without the GIL, and cached on disk where that is possible."""

import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers on its first call."""
    # Numba notices edits to a kernel's own file only. The name keys its cache by the rest.
    function.__qualname__ += f"_{_imported_code(function.__module__):08x}"
    compiled = _jit(function, nogil=True)
    # With no writable cache folder Numba raises, and every process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _MendingCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a helper that only kernels call, to be merged into its callers."""
    return cast(Function, _jit(function, forceinline=True, no_cpython_wrapper=True))


def _jit(function: Callable[..., Any], **options: bool) -> Any:
    with _jit_enabled():
        compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if numba.config.DISABLE_JIT:
        compiled.compile = _jit_enabled()(compiled.compile)
    return compiled


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging one's own code. Our vector code has no Python form."""
    with global_compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled


class _MendingCache(FunctionCache):  # type: ignore[misc]
    """A file that was cut short, or a full disk, costs a compilation and no more."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)


@cache
def _imported_code(module: str) -> int:
    """A checksum of the constants, compiled code and intrinsics that this module imports."""
    imported = vars(sys.modules[module])
    constants = [value for name, value in imported.items() if name.isupper()]
    numbers = [value for value in constants if isinstance(value, int | float | tuple)]
    checksum = zlib.crc32(repr(numbers).encode())
    # Operators on vectors are found by type, with no import.
    checksum = zlib.crc32(Path(__file__).with_name("simd.py").read_bytes(), checksum)
    for home in sorted(set(map(_home, imported.values())) - {module}):
        if home.startswith(module.partition(".")[0] + "."):
            source = Path(str(sys.modules[home].__file__)).read_bytes()
            checksum = zlib.crc32(source, checksum ^ _imported_code(home))
    return checksum


def _home(value: object) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    return value.__module__ if type(value).__module__.startswith("numba.") else ""
