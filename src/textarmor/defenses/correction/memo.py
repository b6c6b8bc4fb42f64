"""A function's results, kept for speed alone."""

from collections.abc import Callable

_MOST_ENTRIES = 100_000


class Memo[K, V](dict[K, V]):
    """A dictionary that fills itself from a pure function, and empties itself when it is full.

    Unlike `functools.lru_cache`, it can wrap a method of an object that is sent to a worker.
    """

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        if len(self) >= _MOST_ENTRIES:
            self.clear()
        value = self._function(key)
        self[key] = value
        return value
