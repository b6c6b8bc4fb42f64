"""Answering many requests with one call to the model."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from textarmor.core.input import Text
from textarmor.tasks.task import ReplyColumns

# Work is measured in characters.
_TEXT_WORK = 200  # Each text costs this much on top of its length.
_SMALL_REQUEST = 10_000  # A request of more work is big, and is answered in slices.
_SLICE = 60_000  # A slice holds at most this much work, unless it is one long text.
_BATCH = 2 * _SLICE  # A batch takes no further request once it holds this much work.
_SLICES_AT_ONCE = 2
_WAIT_SHARE = 0.2  # A batch may wait for more requests for this share of the last call's time.
_LONGEST_WAIT = 0.05  # seconds


class Overloaded(Exception):
    """A request's queue is full."""


class _Request(NamedTuple):
    texts: Sequence[Text]
    answers: asyncio.Future[ReplyColumns]


def characters(text: Text) -> int:
    """The length of a text, or of both texts of a pair."""
    return len(text) if isinstance(text, str) else sum(map(len, text))


def _work_of(texts: Sequence[Text]) -> int:
    return sum(characters(text) + _TEXT_WORK for text in texts)


def _slices(texts: Sequence[Text]) -> Iterator[list[Text]]:
    part: list[Text] = []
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
    however many big ones came before it. Small and big requests each have a queue of `depth`.
    """

    def __init__(self, answer: Callable[[Sequence[Text]], ReplyColumns], depth: int) -> None:
        self._answer = answer
        self._depth = depth
        self._waiting: deque[_Request] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._expected_requests = 0
        self._wait_until = 0.0
        self._worker: asyncio.Task[None] | None = None
        self._turn = asyncio.Semaphore(_SLICES_AT_ONCE)
        self._big_requests = 0

    async def ask(self, texts: Sequence[Text]) -> ReplyColumns:
        """The answers to one request. It raises `Overloaded` if its queue is full."""
        small = _work_of(texts) <= _SMALL_REQUEST
        queued = len(self._waiting) if small else self._big_requests
        if queued >= self._depth:
            raise Overloaded
        if small:
            return await self._enqueue(texts)
        return await self._ask_in_slices(texts)

    async def _ask_in_slices(self, texts: Sequence[Text]) -> ReplyColumns:
        answers: ReplyColumns = {}
        self._big_requests += 1
        try:
            for part in _slices(texts):
                async with self._turn:
                    columns = await self._enqueue(part)
                for name, values in columns.items():
                    answers.setdefault(name, []).extend(values)
        finally:
            self._big_requests -= 1
        return answers

    async def _enqueue(self, texts: Sequence[Text]) -> ReplyColumns:
        future: asyncio.Future[ReplyColumns] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Request(texts, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await future

    async def _work(self) -> None:
        clock = asyncio.get_running_loop().time
        while self._waiting:
            # Callers that were just answered tend to ask again, and a fuller batch runs faster.
            while len(self._waiting) < self._expected_requests and clock() < self._wait_until:
                await asyncio.sleep(0.001)
            start = clock()
            batch, is_full = self._take_batch()
            await self._serve(batch)
            self._expected_requests = len(self._waiting)
            if not is_full:
                self._expected_requests += len(batch)
            self._wait_until = clock() + min(_WAIT_SHARE * (clock() - start), _LONGEST_WAIT)

    def _take_batch(self) -> tuple[list[_Request], bool]:
        """The next requests, and whether they fill a batch."""
        batch = []
        work = 0
        while self._waiting and work < _BATCH:
            request = self._waiting.popleft()
            batch.append(request)
            work += _work_of(request.texts)
        return batch, work >= _BATCH

    async def _serve(self, batch: Sequence[_Request]) -> None:
        """A call that fails is halved, so that one bad request costs no other its answer."""
        texts = [text for request in batch for text in request.texts]
        try:
            columns = await asyncio.wrap_future(self._thread.submit(self._answer, texts))
        except Exception as error:
            if len(batch) > 1:
                half = len(batch) // 2
                await self._serve(batch[:half])
                await self._serve(batch[half:])
            elif not batch[0].answers.done():
                batch[0].answers.set_exception(error)
        else:
            _hand_out(columns, batch)


def _hand_out(columns: ReplyColumns, batch: Sequence[_Request]) -> None:
    """Give each request its part of the batch's answers, unless it was cancelled."""
    start = 0
    for request in batch:
        end = start + len(request.texts)
        if not request.answers.done():
            part = {name: values[start:end] for name, values in columns.items()}
            request.answers.set_result(part)
        start = end
