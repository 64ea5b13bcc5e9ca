"""Compiled kernels on disk, safe to share between processes.

Numba keeps an index for each function, and numbers its data files. Two processes that save
different signatures at once can both take number 1, and leave one signature pointing at the
other's code. Here each signature has one file, which says what it holds and is replaced whole.
"""

import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

# No kernel takes this long. The process that claimed it may have been suspended.
_LONGEST_WAIT = 15.0
_waiting: ContextVar[bool] = ContextVar("waiting", default=True)
# Events: one lasts while a kernel is awaited, and one marks each kernel compiled, here or for us.
MISSING, COMPILED = "clustervet:missing", "clustervet:compiled"


def announce_compiled() -> None:
    event.start_event(COMPILED)


def listening_for(
    kind: str, start: Callable[[], object], end: Callable[[], object] = lambda: None
) -> AbstractContextManager[object]:
    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            start()

        def on_end(self, _: object) -> None:
            end()

    return event.install_listener(kind, Listener())  # type: ignore[no-any-return]


class ClaimedError(Exception):
    """Another process is compiling this kernel."""


@contextmanager
def without_waiting() -> Iterator[None]:
    """In this block, a kernel that another process is compiling raises `ClaimedError`."""
    token = _waiting.set(False)
    try:
        yield
    finally:
        _waiting.reset(token)


class KernelCache(NullCache):  # type: ignore[misc]
    """A damaged file, a full disk or a read-only folder costs a compilation and no more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Now, since the file may be edited or upgraded while this code is still running.
        self._source = _digest(Path(function.__code__.co_filename))

    @cached_property
    def _format(self) -> Any:
        """Numba's choice of a folder, and its way to store code. None if no folder is writable."""
        with suppress(RuntimeError, OSError):
            return CompileResultCacheImpl(self._function) if self._source else None
        return None

    @property
    def cache_path(self) -> str | None:
        return self._format and self._format.locator.get_cache_path()  # type: ignore[no-any-return]

    def _entry(self, signature: object) -> tuple[Path, bytes]:
        """The file, and the line that it starts with if it is up to date."""
        machine = cpu_target.target_context.codegen().magic_tuple()
        key = hashlib.sha256(f"{signature} {machine}".encode()).hexdigest()
        file = Path(str(self.cache_path), f"{self._format.filename_base}.{key[:12]}.nbc")
        return file, f"{numba.__version__} {self._source} {key}\n".encode()

    def read(self, signature: object) -> bytes | None:
        if self._format:
            file, heading = self._entry(signature)
            with suppress(OSError), file.open("rb") as stored:
                return stored.read() if stored.readline() == heading else None
        return None

    def write(self, signature: object, content: bytes) -> None:
        if self._format:
            file, heading = self._entry(signature)
            draft = file.with_name(os.urandom(8).hex() + ".tmp")
            with suppress(OSError):
                try:
                    draft.write_bytes(heading + content)
                    draft.replace(file)
                finally:
                    draft.unlink(missing_ok=True)

    def load_overload(self, signature: object, target: Any) -> Any:
        if content := self.read(signature):
            # Numba would first import its whole library, which only compiling needs.
            rtsys.initialize(target)
            with suppress(Exception):  # A damaged pickle can raise anything.
                return self._format.rebuild(target, pickle.loads(content))
        return None

    def save_overload(self, signature: object, compiled: Any) -> None:
        if self._format and self._format.check_cachable(compiled):
            self.write(signature, dumps(self._format.reduce(compiled)))
        announce_compiled()

    @contextmanager
    def claimed(self, signature: object) -> Iterator[None]:
        """Wait for any process that is compiling this kernel, and make others wait meanwhile."""
        with ExitStack() as stack:
            if not self.read(signature):
                stack.enter_context(event.trigger_event(MISSING))
                with suppress(OSError):  # Without locks, a kernel is at worst compiled twice.
                    if self._format:
                        claim = self._entry(signature)[0].with_suffix(".lock")
                        _take(stack.enter_context(claim.open("ab")).fileno())
            yield


def _take(claim: int) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT
    while not _lock(claim) and time.monotonic() < deadline:
        if not _waiting.get():
            raise ClaimedError
        time.sleep(0.01)


def _lock(file: int) -> bool:
    """Whether the lock was free. The system releases it with the file, however a process ends."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _digest(source: Path) -> str | None:
    with suppress(OSError):
        return hashlib.sha256(source.read_bytes()).hexdigest()
    return None
