"""The one seam through which work is spread, over threads or over a Dask client.

Results always come in the order of the items. So a caller that cuts its work by the size of the
data, never by the number of workers, gets the same result on any of them.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from clustervet.compute.cores import available_cores
from clustervet.compute.progress import track
from clustervet.types import DaskClient
from clustervet.validation import as_count, is_dask_client

Item = TypeVar("Item")
Shared = TypeVar("Shared")
Outcome = TypeVar("Outcome")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_client: ContextVar[Any] = ContextVar("client", default=None)
# Set inside a task: nested work then stays on that task's thread.
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_cancelled: ContextVar[threading.Event | None] = ContextVar("cancelled", default=None)


@contextmanager
def cancellable(cancelled: threading.Event) -> Iterator[None]:
    """Once the event is set, work in this block raises `CancelledError` at its next step."""
    token = _cancelled.set(cancelled)
    try:
        yield
    finally:
        _cancelled.reset(token)


@contextmanager
def use_workers(workers: int | DaskClient | None) -> Iterator[None]:
    """Run the calls in this block on a number of threads, or on a Dask `Client`.

    The default is one thread per available core, within a container's quota. Results do not
    depend on the choice.

    >>> with use_workers(1):
    ...     thread_count()
    1
    """
    is_client = is_dask_client(workers)
    threads = _threads.set(None if is_client or workers is None else as_count(workers, "threads"))
    client = _client.set(workers if is_client else None)
    try:
        yield
    finally:
        _threads.reset(threads)
        _client.reset(client)


def thread_count() -> int:
    """How many threads work started from here may use."""
    if _abandoned.get() is not None:
        return 1
    return _threads.get() or available_cores()


def current_client() -> Any:
    """The Dask client given to `use_workers`, or None."""
    return _client.get() if _abandoned.get() is None else None


def each(
    task: Callable[[Item], Outcome], items: Sequence[Item], *, label: str | None = None
) -> list[Outcome]:
    """Run `task(item)` on this machine's threads. Tasks may write to disjoint parts of arrays."""
    return list(track(_on_threads(task, items), label, len(items)))


def distribute(
    task: Callable[[Shared, Item], Outcome],
    shared: Shared,
    items: Sequence[Item],
    *,
    label: str | None = None,
) -> Iterator[Outcome]:
    """Yield `task(shared, item)` for each item, from threads or from the Dask client.

    Tasks must be picklable and only return values. `shared` travels to each worker once.
    Only a few results wait at any time, so they may be large.
    """
    client = current_client()
    if client is None:
        return track(_on_threads(partial(task, shared), items), label, len(items))
    return track(_on_client(client, task, shared, items), label, len(items))


def checkpoint() -> None:
    """Call between the steps of a long task: it ends the task once abandoned or cancelled."""
    for stop in (_abandoned.get(), _cancelled.get()):
        if stop is not None and stop.is_set():
            raise CancelledError


def run_alone(task: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Run a task on this thread only, as on a Dask worker, whose other threads are busy."""
    with one_blas_thread():
        return _run(_abandoned.get() or threading.Event(), task, *arguments)


def _run(abandoned: threading.Event, task: Callable[..., Outcome], *arguments: Any) -> Outcome:
    token = _abandoned.set(abandoned)
    try:
        return task(*arguments)
    finally:
        _abandoned.reset(token)


def _on_threads(task: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    threads = thread_count()
    if threads == 1 or len(items) < 2:
        for item in items:
            checkpoint()
            yield task(item)
        return
    abandoned = threading.Event()
    try:
        yield from _in_order(partial(_pool(threads).submit, _run, abandoned, task), items, threads)
    finally:
        abandoned.set()


def _on_client(
    client: Any, task: Callable[[Shared, Item], Outcome], shared: Shared, items: Sequence[Item]
) -> Iterator[Outcome]:
    # A task, unlike scattered data, is recomputed when the worker that holds it dies.
    held = client.submit(_Parcel(shared), pure=False)
    submit = partial(client.submit, run_alone, task, held, pure=False)
    yield from _in_order(submit, items, max(1, sum(client.nthreads().values())))


class _Parcel:
    """Hides a value from Dask, which would search it for tasks."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> object:
        return self.value


def _in_order(submit: Callable[[Item], Any], items: Sequence[Item], workers: int) -> Iterator[Any]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            checkpoint()
            pending.append(submit(item))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            checkpoint()
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="clustervet")


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)


class _OneBlasThread:
    """BLAS's thread count is global, so the last of the overlapping users restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = thread_libraries().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


_ONE_BLAS_THREAD = _OneBlasThread()


def one_blas_thread() -> _OneBlasThread:
    """Wrap tasks that call BLAS in this: its threads would oversubscribe ours, and reorder sums."""
    return _ONE_BLAS_THREAD


def thread_libraries() -> Any:
    """threadpoolctl's view of BLAS and OpenMP. The search is slow, so it follows imports only."""
    return _search_libraries(len(sys.modules))


@lru_cache(maxsize=1)
def _search_libraries(_modules_loaded: int) -> Any:
    return ThreadpoolController()
