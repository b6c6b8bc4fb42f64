"""Runs many generators side by side, and answers their calls in shared batches."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from textarmor.core.errors import Unreachable

_MOST_IN_FLIGHT = 256
_CHARACTERS_IN_FLIGHT = 24_000  # keeps the wait short, and an interruption cheap, on long texts


class Call(NamedTuple):
    function: Callable[[list[Any]], Iterable[Any]]
    items: Sequence[Any]


type Steps[T] = Generator[Call, list[Any], T]
"""Work that waits on batched calls, and returns a `T`. Run it with `yield from`."""


def batched[Item: Hashable, T](
    function: Callable[[list[Item]], Iterable[T]], items: Sequence[Item]
) -> Steps[list[T]]:
    """`function(items)`, in one batch with all other work that waits on the same function."""
    return (yield Call(function, items)) if items else []


class _Job(NamedTuple):
    steps: Steps[Any]
    size: int


def run_together[T](jobs: Iterable[tuple[Steps[T], int]]) -> Iterator[T]:
    """The results of `(steps, size in characters)` jobs, as they finish."""
    pending = (_Job(*job) for job in jobs)
    waiting: dict[Any, list[tuple[_Job, Call]]] = {}
    in_flight: set[_Job] = set()

    def advance(job: _Job, answer: Any) -> Iterator[T]:
        try:
            call = (
                job.steps.throw(answer) if isinstance(answer, Exception) else job.steps.send(answer)
            )
        except StopIteration as finished:
            in_flight.remove(job)
            yield finished.value
        else:
            waiting.setdefault(call.function, []).append((job, call))

    while True:
        room = _CHARACTERS_IN_FLIGHT - sum(job.size for job in in_flight)
        while room > 0 and len(in_flight) < _MOST_IN_FLIGHT and (job := next(pending, None)):
            in_flight.add(job)
            room -= job.size
            yield from advance(job, None)
        if not waiting:
            return
        group = waiting.pop(max(waiting, key=lambda function: len(waiting[function])))
        for (job, _), answer in zip(group, _answer([call for _, call in group]), strict=True):
            yield from advance(job, answer)


def _answer(calls: list[Call]) -> list[list[Any] | Exception]:
    """A batch that fails is halved until the error belongs to one call."""
    distinct = list(dict.fromkeys(item for call in calls for item in call.items))
    try:
        answers = dict(zip(distinct, calls[0].function(distinct), strict=True))
    except Unreachable:
        raise
    except Exception as error:
        half = len(calls) // 2
        return _answer(calls[:half]) + _answer(calls[half:]) if half else [error]
    return [[answers[item] for item in call.items] for call in calls]
