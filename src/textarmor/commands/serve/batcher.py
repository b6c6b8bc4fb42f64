"""Answering many requests with one call to the model."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from textarmor.tasks.task import ReplyColumns

# Work is counted in characters, and a text counts for some more than it has.
_TEXT_WORK = 200
_SMALL_REQUEST = 10_000
_SLICE = 60_000
_BATCH = 2 * _SLICE
_SLICES_AT_ONCE = 2
_PATIENCE, _LONGEST_WAIT = 0.2, 0.05  # a share of the last call's time, and seconds


class Overloaded(Exception):
    pass


def _work_of(texts: Sequence[str]) -> int:
    return sum(len(text) + _TEXT_WORK for text in texts)


def _slices(texts: Sequence[str]) -> Iterator[list[str]]:
    part: list[str] = []
    work = 0
    for text in texts:
        if part and work + _work_of([text]) > _SLICE:
            yield part
            part = []
            work = 0
        part.append(text)
        work += _work_of([text])
    yield part


class Batcher:
    """Whatever arrives while the model works goes into its next call.

    Big requests take turns, a slice at a time. So a small request waits for a few slices,
    however many big ones came before it. Each kind has a queue of `depth` requests.
    """

    def __init__(self, answer: Callable[[Sequence[str]], ReplyColumns], depth: int) -> None:
        self._answer, self._depth = answer, depth
        self._waiting: deque[tuple[Sequence[str], asyncio.Future[ReplyColumns]]] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._expected, self._patient_until = 0, 0.0
        self._worker: asyncio.Task[None] | None = None
        self._turn = asyncio.Semaphore(_SLICES_AT_ONCE)
        self._big_requests = 0

    async def ask(self, texts: Sequence[str]) -> ReplyColumns:
        """The answers to one request. It raises `Overloaded` if its queue is full."""
        small = _work_of(texts) <= _SMALL_REQUEST
        queued = len(self._waiting) if small else self._big_requests
        if queued >= self._depth:
            raise Overloaded
        return await (self._enqueue(texts) if small else self._ask_in_slices(texts))

    async def _ask_in_slices(self, texts: Sequence[str]) -> ReplyColumns:
        answers: ReplyColumns = {}
        self._big_requests += 1
        try:
            for part in _slices(texts):
                async with self._turn:
                    found = await self._enqueue(part)
                for name, values in found.items():
                    answers.setdefault(name, []).extend(values)
        finally:
            self._big_requests -= 1
        return answers

    async def _enqueue(self, texts: Sequence[str]) -> ReplyColumns:
        future: asyncio.Future[ReplyColumns] = asyncio.get_running_loop().create_future()
        self._waiting.append((texts, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await future

    async def _work(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._waiting:
            # Callers that were just answered tend to ask again, and a fuller batch runs faster.
            while len(self._waiting) < self._expected and clock() < self._patient_until:
                await asyncio.sleep(0.001)
            batch, size, start = [], 0, clock()
            while self._waiting and size < _BATCH:
                batch.append(self._waiting.popleft())
                size += _work_of(batch[-1][0])
            await self._serve(batch)
            self._expected = len(self._waiting) + len(batch) * (size < _BATCH)
            self._patient_until = clock() + min(_PATIENCE * (clock() - start), _LONGEST_WAIT)

    async def _serve(
        self, batch: Sequence[tuple[Sequence[str], asyncio.Future[ReplyColumns]]]
    ) -> None:
        """A call that fails is halved, so that one bad request costs no other its answer."""
        texts = [text for own, _ in batch for text in own]
        try:
            found = await asyncio.wrap_future(self._thread.submit(self._answer, texts))
        except Exception as error:
            if half := len(batch) // 2:
                await self._serve(batch[:half])
                await self._serve(batch[half:])
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
            return
        start = 0
        for own, future in batch:
            if not future.done():
                future.set_result({k: v[start : start + len(own)] for k, v in found.items()})
            start += len(own)
