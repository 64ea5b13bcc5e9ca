"""Long work on a thread of its own, which reports its progress and stops when nobody waits."""

import asyncio
import json
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

from starlette.requests import Request

from clustervet.app.controls import as_control
from clustervet.compute.parallel import cancellable, checkpoint
from clustervet.compute.progress import listening
from clustervet.errors import InputError
from clustervet.wording import speaking

Outcome = TypeVar("Outcome")
_BEAT_SECONDS = 0.1


class Work(Generic[Outcome]):
    def __init__(self, task: Callable[[], Outcome]) -> None:
        self._outcome: Future[Outcome] = Future()
        self._outcome.set_running_or_notify_cancel()
        self._cancelled = threading.Event()
        self._jobs: list[dict[str, object]] = []
        # A daemon, so that Ctrl-C does not wait for it.
        threading.Thread(target=self._run, args=[task], daemon=True).start()

    def _run(self, task: Callable[[], Outcome]) -> None:
        try:
            with cancellable(self._cancelled), listening(self._job), speaking(as_control):
                self._outcome.set_result(task())
        except CancelledError:
            self._outcome.set_exception(InputError("Stopped."))
        except MemoryError:
            self._outcome.set_exception(InputError("Out of memory. Use fewer rows or columns."))
        except InputError as error:
            self._outcome.set_exception(error)
        # A reader written in Rust panics with an error that is no Exception.
        except BaseException:
            logging.getLogger("clustervet").exception("An unexpected error")
            message = "That failed unexpectedly. The terminal that runs the app has the details."
            self._outcome.set_exception(InputError(message))

    @contextmanager
    def _job(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        job: dict[str, object] = {"doing": label[:1].upper() + label[1:]}
        steps = iter(range(1, total + 1))

        def advance() -> None:
            checkpoint()
            job["share"] = next(steps, total) / max(total, 1)

        checkpoint()
        self._jobs.append(job)
        try:
            yield advance
        finally:
            self._jobs.pop()

    async def progress(self, request: Request) -> AsyncIterator[str]:
        """Lines of JSON until the work ends. It is cancelled if the page stops listening."""
        ended = asyncio.wrap_future(self._outcome)
        try:
            while not (await asyncio.wait([ended], timeout=_BEAT_SECONDS))[0]:
                if await request.is_disconnected():
                    raise InputError("Stopped.")
                with suppress(IndexError):
                    yield json.dumps(self._jobs[-1]) + "\n"
        finally:
            ended.cancel()
            self._cancelled.set()

    def result(self) -> Outcome:
        return self._outcome.result()

    async def awaited(self, request: Request) -> Outcome:
        async for _ in self.progress(request):
            pass
        return self.result()
