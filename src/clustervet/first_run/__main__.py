"""One of the processes that `compiling_ahead` starts."""

import gc
import os
import threading

from clustervet.compute.kernel_cache import COMPILED, ClaimedError, listening_for, without_waiting
from clustervet.first_run import mark_warm


def _end_with_input() -> None:
    # On Windows, a library that loads while standard input is being read can hang.
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        try:
            os.read(lifeline, 1)
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _compile() -> None:
    from clustervet.compute.parallel import use_workers
    from clustervet.first_run.jobs import JOBS

    taken = []
    with use_workers(1), listening_for(COMPILED, lambda: os.write(1, b".")):
        for job in JOBS:
            try:
                with without_waiting():
                    job()
            except ClaimedError:
                taken.append(job)
        # Whoever took these may have needed only a part.
        for job in taken:
            job()
    mark_warm()


if __name__ == "__main__":
    gc.set_threshold(100_000)
    _end_with_input()
    _compile()
