"""The command: parse, call, show. Heavy libraries load only once there is work for them."""

import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from clustervet.cli.interrupts import ended_by_ctrl_c
from clustervet.errors import InputError
from clustervet.wording import speaking_in_options


def script() -> NoReturn:
    """The command as a process of its own, which it ends."""
    # Idle BLAS threads would spin for 2²⁸ cycles, on cores that our threads or others need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    status = main()
    # Python would go on to free every object, one by one.
    atexit._run_exitfuncs()
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 0, or 2 for bad input."""
    if arguments is None:
        # The process is ours. Imports make many lasting objects, not worth scanning often.
        gc.set_threshold(400_000)
        atexit.register(gc.freeze)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    with ended_by_ctrl_c(at_once=True), speaking_in_options():
        from clustervet.cli.commands import dispatch

        try:
            dispatch(sys.argv[1:] if arguments is None else list(arguments))
            sys.stdout.flush()
        except InputError as error:
            return _refuse(str(error))
        except MemoryError:
            return _refuse("Out of memory. Use fewer rows or --columns.")
        except KeyboardInterrupt:
            return 130
        except OSError as error:
            if error.filename or error.errno not in (errno.EPIPE, errno.ENOSPC, errno.EDQUOT):
                raise
            # Python would flush again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if error.errno == errno.EPIPE:  # The reader, such as `head`, has had enough.
                return 141
            return _refuse(f"Cannot write the result: {error.strerror}.")
    return 0


def _refuse(message: str) -> int:
    from clustervet.render.terminal import tell

    tell(f"Error: {message}", style="red")
    return 2
