"""What the app keeps in memory between requests."""

import threading
from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    """The values last used, up to a number and a total size. The very last always stays."""

    def __init__(self, most: int, most_bytes: float = float("inf")) -> None:
        self._most, self._most_bytes = most, most_bytes
        self._held: dict[Key, tuple[Value, int]] = {}
        self._lock = threading.Lock()

    def get(self, key: Key) -> Value | None:
        with self._lock:
            if key not in self._held:
                return None
            self._held[key] = self._held.pop(key)
            return self._held[key][0]

    def put(self, key: Key, value: Value, size: int = 0) -> None:
        with self._lock:
            self._held.pop(key, None)
            self._held[key] = value, size
            while len(self._held) > self._most or (
                len(self._held) > 1 and sum(n for _, n in self._held.values()) > self._most_bytes
            ):
                del self._held[next(iter(self._held))]
