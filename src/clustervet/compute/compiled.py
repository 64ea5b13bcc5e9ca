"""How kernels are compiled: without the GIL, and cached on disk where that is possible.

Kernels count no references, so they cannot make arrays: their callers pass them scratch.
"""

import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from clustervet.compute.kernel_cache import KernelCache
from clustervet.compute.linking import LeanCompiler, callee_type

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers on its first call."""
    # Numba notices edits to a kernel's own file only. The name keys its cache by the rest.
    function.__qualname__ += f"_{_imported_code(function.__module__):08x}"
    return cast(Function, _Kernel(function))


def inlined(function: Function) -> Function:
    """Mark a helper that only kernels call, to be merged into its callers."""
    vars(function)["_numba_type_"] = callee_type(function, inline=True)
    return function


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, targetoptions=dict(_OPTIONS), pipeline_class=LeanCompiler)
        self._cache = KernelCache(function)

    @cached_property
    def _numba_type_(self) -> Any:
        return callee_type(self.py_func, inline=False)

    def compile(self, signature: Any) -> Any:
        with _jit_enabled(), self._cache.claimed(signature):
            return super().compile(signature)

    def __reduce__(self) -> str:
        return str(self.__name__)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging one's own code. Our vector code has no Python form."""
    with global_compiler_lock:
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled


@cache
def _imported_code(module: str) -> int:
    """A checksum of the constants, compiled code and intrinsics that this module imports."""
    imported = vars(sys.modules[module])
    constants = [value for name, value in imported.items() if name.isupper()]
    numbers = [value for value in constants if isinstance(value, int | float | tuple)]
    checksum = zlib.crc32(repr(numbers).encode(), _common_code())
    for home in sorted(set(map(_home, imported.values())) - {module}):
        if home.startswith(module.partition(".")[0] + "."):
            source = Path(str(sys.modules[home].__file__)).read_bytes()
            checksum = zlib.crc32(source, checksum ^ _imported_code(home))
    return checksum


@cache
def _common_code() -> int:
    """What shapes every kernel. Operators on vectors are found by type, with no import."""
    files = (Path(__file__).with_name(name) for name in ("compiled.py", "linking.py", "simd.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


def _home(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__
    compiled = type(value).__module__.startswith("numba.") or hasattr(value, "_numba_type_")
    return value.__module__ if compiled else ""
