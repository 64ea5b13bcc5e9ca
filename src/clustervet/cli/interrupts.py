"""What Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ended_by_ctrl_c(*, at_once: bool) -> Iterator[None]:
    """End the process at once or, while there is something to tidy, by `KeyboardInterrupt`.

    Python hears a signal only between calls, and a compiler or a parser can keep it for seconds.
    """
    before = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or before == signal.SIG_IGN:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL if at_once else signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
