"""What Ctrl-C does, and the signals by which a system ends a process."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ENDINGS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def ended_by_ctrl_c(*, at_once: bool) -> Iterator[None]:
    """End the process at once or, while there is something to tidy, by an exception.

    Python hears a signal only between calls, and a compiler or a parser can keep it for seconds.
    """
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in _ENDINGS if main}
    heard = [number for number in before if before[number] not in (signal.SIG_IGN, None)]
    for number in heard:
        signal.signal(number, signal.SIG_DFL if at_once else _unwind)
    try:
        yield
    finally:
        for number in heard:
            signal.signal(number, before[number])


def _unwind(number: int, _: object) -> None:
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
