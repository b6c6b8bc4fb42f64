"""Counting the texts that a run sends to its model, and keeping them within the cap."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from textarmor.core.caching import per_run
from textarmor.core.errors import InputError
from textarmor.core.input import Text

_is_exempt: ContextVar[bool] = ContextVar("is_exempt", default=False)


class CapReached(InputError):
    """Sending the texts would exceed `--max-total-queries`, so they were not sent."""


class Meter:
    """One run's count. Whatever sends a text calls `spend` first, from any thread."""

    def __init__(self) -> None:
        self.cap: int | None = None
        self.spent = 0
        self.reserved = 0
        """Queries of the cap that are kept for later."""
        self.on_change: Callable[[int], None] | None = None
        """Is told each new count, before the texts leave."""
        self._lock = threading.RLock()

    @property
    def left(self) -> float:
        """The queries that may still be spent. Without a cap it is infinite."""
        return math.inf if self.cap is None else max(self.cap - self.reserved - self.spent, 0)

    def require(self, queries: int, purpose: str = "The next request") -> None:
        """Refuse work that does not fit, before any of it is sent."""
        if queries > self.left and not _is_exempt.get():
            raise CapReached(
                f"{purpose} needs {queries:,} more, and --max-total-queries {self.cap} leaves "
                f"{self.left:,}. Raise it to at least {self.spent + queries}, or take fewer --rows."
            )

    def spend(self, queries: int) -> None:
        """Count texts that are about to be sent. A negative number takes back unsent ones."""
        if _is_exempt.get():
            return
        with self._lock:
            self.require(queries)
            self.spent += queries
            if self.on_change:
                self.on_change(self.spent)

    @contextmanager
    def at_least(self, queries: int) -> Iterator[None]:
        """Count a call to any model. A URL or a function counts its own texts, and its retries."""
        self.require(queries)
        expected = self.spent + queries
        yield
        if self.spent < expected:
            self.spend(expected - self.spent)


@per_run
def run_meter() -> Meter:
    """The meter of the current run."""
    return Meter()


@contextmanager
def unmetered() -> Iterator[None]:
    """Count nothing inside, such as what a surrogate is asked."""
    with _is_exempt.set(True):
        yield


class MeteredFunction:
    """The user's function, whose texts are counted by the run that calls it."""

    def __init__(self, function: Callable[[list[Text]], object]) -> None:
        self._function = function
        self.__self__ = getattr(function, "__self__", None)  # a method's owner names its classes

    def __call__(self, texts: list[Text]) -> object:
        run_meter().spend(len(texts))
        with unmetered():  # it may pass the same texts to a model that counts
            return self._function(texts)
