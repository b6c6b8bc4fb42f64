"""Counting the texts that a run sends to its model, and keeping them within the cap."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from textarmor.core.errors import InputError
from textarmor.core.input import Text


class CapReached(InputError):
    """Sending the texts would exceed `--max-total-queries`, so they were not sent."""


class Meter:
    """One run's count. Whatever sends a text calls `spend` first, from any thread."""

    def __init__(self, cap: int | None = None) -> None:
        self.cap = cap
        self.spent = 0
        self.resumed = False
        """Whether the count includes that of a stopped run."""
        self.reserved = 0
        """Queries of the cap that are kept for later."""
        self.on_change: Callable[[int], None] | None = None
        """A callback that gets each new count, before the texts are sent."""
        self._lock = threading.RLock()

    @property
    def left(self) -> float:
        """The queries that may still be spent. Without a cap it is infinite."""
        return math.inf if self.cap is None else max(self.cap - self.reserved - self.spent, 0)

    def require(self, queries: int, purpose: str = "The next request") -> None:
        """Refuse work that does not fit, before any of it is sent."""
        if queries > self.left:
            raise CapReached(
                f"{purpose} needs {queries:,} more, and --max-total-queries {self.cap} leaves "
                f"{self.left:,}. Raise it to at least {self.spent + queries}, or take fewer --rows."
            )

    def spend(self, queries: int) -> None:
        """Count texts that are about to be sent. A negative number takes back unsent ones."""
        with self._lock:
            self.require(queries)
            self.spent += queries
            if self.on_change:
                self.on_change(self.spent)

    @contextmanager
    def at_least(self, queries: int) -> Iterator[None]:
        """Make sure that the model call inside counts as at least this many queries.

        A URL or a function counts its own texts and retries, so only what is missing is added.
        """
        self.require(queries)
        expected = self.spent + queries
        yield
        if self.spent < expected:
            self.spend(expected - self.spent)


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


def run_meter() -> Meter:
    """The meter of the current run. Outside one, it has no cap."""
    return _meter.get() or Meter()


@contextmanager
def metered(cap: int | None) -> Iterator[Meter]:
    """Count the queries inside. A run without a cap shares that of the run around it."""
    meter = Meter(cap) if cap else run_meter()
    with _meter.set(meter):
        yield meter


def unmetered() -> AbstractContextManager[object]:
    """Count nothing inside, such as what a surrogate is asked."""
    return _meter.set(None)


class MeteredFunction:
    """The user's function, whose texts are counted by the run that calls it."""

    def __init__(self, function: Callable[[list[Text]], object]) -> None:
        self._function = function
        self.__self__ = getattr(function, "__self__", None)  # a method's owner names its classes

    def __call__(self, texts: list[Text]) -> object:
        run_meter().spend(len(texts))
        with unmetered():  # it may pass the same texts to a model that counts
            return self._function(texts)
