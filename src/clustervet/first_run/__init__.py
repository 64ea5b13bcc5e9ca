"""A first run compiles on every core: other processes fill the cache while this one works.

Only the command and the app ask for that. The library never starts a process by itself.
"""

import os
import subprocess
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from clustervet.compute.cores import available_cores
from clustervet.compute.kernel_cache import KernelCache, announce_compiled

# About how many kernels a first analysis needs.
USUAL_KERNELS = 28
# More would find nothing left to take, and each needs 250 MB.
_MOST_COMPILERS = 3


@contextmanager
def compiling_ahead(threads: int | None = None) -> Iterator[None]:
    """If the cache is cold, compile the usual kernels on spare cores until the block ends."""
    if not is_cold():
        yield
        return
    cores = min(available_cores(), threads or sys.maxsize)
    with ExitStack() as stack:
        # A frozen program is no Python that could be started again.
        if sys.executable and not getattr(sys, "frozen", False):
            for _ in range(min(cores - 1, _MOST_COMPILERS)):
                with suppress(OSError):
                    stack.enter_context(_compiler())
        yield
    mark_warm()


def is_cold() -> bool:
    """Whether there is a cache, and no run has yet filled it with this version's kernels."""
    return _MARK.cache_path is not None and _MARK.read("warm") != _version()


def mark_warm() -> None:
    _MARK.write("warm", _version())


# Kept as a kernel would be, so that it holds for one Python, one Numba and one processor.
_MARK = KernelCache(mark_warm)


def _version() -> bytes:
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("*/*_kernels.py"), *package.glob("compute/*.py")])
    return b"%08x" % zlib.crc32(b"".join(source.read_bytes() for source in sources))


@contextmanager
def _compiler() -> Iterator[None]:
    """It ends when its standard input does, and so with this process, however that ends."""
    # It imports from where this process does, and never from a folder of data (-P).
    settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(
        [sys.executable, "-Pm", __name__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        relay = threading.Thread(target=_relay, args=[process], daemon=True)
        relay.start()
        try:
            yield
        finally:
            process.kill()
            # On Windows, what was killed may be only a launcher.
            cast(IO[bytes], process.stdin).close()
            relay.join()


def _relay(process: Any) -> None:
    """The process writes a byte for each kernel."""
    while process.stdout.read(1):
        announce_compiled()
    process.wait()
