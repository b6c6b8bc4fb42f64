"""A function's results, kept for speed alone."""

from collections.abc import Callable

_CAPACITY = 4_000_000  # in characters of keys, with an allowance for each entry
_ENTRY = 40


class Memo[K, V](dict[K, V]):
    """A dictionary that fills itself from a pure function, and empties itself when it is full.

    Unlike `functools.lru_cache`, it can wrap a method of an object that is copied or sent away, and
    long keys cannot make it grow without bound.
    """

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function
        self._size = 0

    def __missing__(self, key: K) -> V:
        if self._size > _CAPACITY:
            self.clear()
            self._size = 0
        value = self._function(key)
        self[key] = value
        self._size += _ENTRY + len(str(key))
        return value
