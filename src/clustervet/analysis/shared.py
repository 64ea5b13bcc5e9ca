"""Work that depends on the rows alone, done once for all the results that are of those rows."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from clustervet.analysis.geometry import Geometry

Value = TypeVar("Value")

_done: WeakKeyDictionary[Geometry, dict[Hashable, Any]] = WeakKeyDictionary()


def once(geometry: Geometry, key: Hashable, work: Callable[[], Value]) -> Value:
    """What `work` gives. That must not refer to the geometry, or neither would ever be freed."""
    done = _done.setdefault(geometry, {})
    if key not in done:
        done[key] = work()
    value: Value = done[key]
    return value
