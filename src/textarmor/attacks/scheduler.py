"""Runs many generators side by side, and answers their calls in shared batches."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from textarmor.core.errors import Unreachable

_MOST_IN_FLIGHT = 256
_CHARACTERS_IN_FLIGHT = 24_000  # keeps the wait short, and an interruption cheap, on long texts

type _Function = Callable[..., Iterable[object]]
"""Takes a list of items, and gives one output for each."""


class Call(NamedTuple):
    """What a generator waits for: the function's output for each of the items."""

    function: _Function
    items: Sequence[Hashable]


type Steps[T] = Generator[Call, Sequence[object] | None, T]
"""Work that waits on batched calls, and returns a `T`. Run it with `yield from`."""


def batched[Item: Hashable, T](
    function: Callable[[list[Item]], Iterable[T]], items: Sequence[Item]
) -> Steps[list[T]]:
    """`function(items)`, in one batch with all other work that waits on the same function."""
    if not items:
        return []
    outputs = yield Call(function, items)
    return cast("list[T]", outputs)


def run_together[T](jobs: Iterable[tuple[Steps[T], int]]) -> Iterator[T]:
    """The results of `(steps, size in characters)` jobs, as they finish."""
    pending = iter(jobs)
    scheduler = _Scheduler[T]()
    while True:
        yield from scheduler.start(pending)
        if not scheduler.waiting:
            return
        yield from scheduler.answer_most_wanted()


class _Scheduler[T]:
    """The jobs in flight. Each method yields the results of those that it finishes."""

    def __init__(self) -> None:
        self._sizes: dict[Steps[T], int] = {}
        self.waiting: dict[_Function, dict[Steps[T], Call]] = {}

    def start(self, pending: Iterator[tuple[Steps[T], int]]) -> Iterator[T]:
        """Start as many jobs as there is room for."""
        room = _CHARACTERS_IN_FLIGHT - sum(self._sizes.values())
        while room > 0 and len(self._sizes) < _MOST_IN_FLIGHT:
            job = next(pending, None)
            if job is None:
                return
            steps, size = job
            self._sizes[steps] = size
            room -= size
            yield from self._advance(steps, None)

    def answer_most_wanted(self) -> Iterator[T]:
        """Call the function that most jobs wait for, and resume those."""
        function = max(self.waiting, key=lambda function: len(self.waiting[function]))
        calls = self.waiting.pop(function)
        for steps, outcome in zip(calls, _outcomes(list(calls.values())), strict=True):
            yield from self._advance(steps, outcome)

    def _advance(self, steps: Steps[T], outcome: list[object] | Exception | None) -> Iterator[T]:
        try:
            call = steps.throw(outcome) if isinstance(outcome, Exception) else steps.send(outcome)
        except StopIteration as finished:
            del self._sizes[steps]
            yield finished.value
        else:
            self.waiting.setdefault(call.function, {})[steps] = call


def _outcomes(calls: list[Call]) -> list[list[object] | Exception]:
    """Each call's outputs. A batch that fails is halved until the error belongs to one call."""
    distinct = list(dict.fromkeys(item for call in calls for item in call.items))
    try:
        outputs = dict(zip(distinct, calls[0].function(distinct), strict=True))
    except Unreachable:
        raise
    except Exception as error:
        if len(calls) == 1:
            return [error]
        half = len(calls) // 2
        return _outcomes(calls[:half]) + _outcomes(calls[half:])
    return [[outputs[item] for item in call.items] for call in calls]
