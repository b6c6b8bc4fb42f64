"""Caches that one run owns. Nothing outlives the run, and no other thread sees it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import cast

_results: ContextVar[dict[Hashable, object] | None] = ContextVar("results", default=None)


@contextmanager
def run_scope(results: dict[Hashable, object] | None = None) -> Iterator[None]:
    """Keep what `per_run` functions return until the outermost scope ends.

    A worker passes the same `results` for each unit of work, so that its units share one cache.
    """
    if results is None:
        results = _results.get()
    with _results.set({} if results is None else results):
        yield


def per_run[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Call the function once for each run and set of arguments. Outside a run, nothing is kept."""

    @wraps(function)
    def cached(*arguments: P.args, **keywords: P.kwargs) -> R:
        results = _results.get()
        if results is None:
            return function(*arguments, **keywords)
        key = (function, arguments, tuple(keywords.items()))
        if key not in results:
            results[key] = function(*arguments, **keywords)
        return cast(R, results[key])

    return cached
