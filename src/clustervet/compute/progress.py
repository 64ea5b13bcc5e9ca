"""Long work says how far it has come, to whoever listens. The library itself prints nothing."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

Item = TypeVar("Item")
# Given a job's label and number of steps, yields the function to call after each step.
Listener: TypeAlias = Callable[[str, int], AbstractContextManager[Callable[[], object]]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(steps: Iterable[Item], label: str | None, total: int) -> Iterator[Item]:
    """Yield the steps, telling the listener of each. Work with no label goes unreported."""
    listener = _listener.get()
    if listener is None or label is None:
        yield from steps
        return
    with listener(label, total) as advance:
        for step in steps:
            yield step
            advance()
