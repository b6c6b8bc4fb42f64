"""Answering many requests with one call to the model."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Columns = dict[str, list[Any]]
"""One value for each text, under each name."""

_BATCH = 512  # texts
_PATIENCE, _LONGEST_WAIT = 0.2, 0.05  # a share of the last call's time, and seconds


class Overloaded(Exception):
    pass


class Batcher:
    """Whatever arrives while the model works goes into its next call."""

    def __init__(self, answer: Callable[[Sequence[str]], Columns], depth: int) -> None:
        self._answer, self._depth = answer, depth
        self._waiting: deque[tuple[Sequence[str], asyncio.Future[Columns]]] = deque()
        self._thread = ThreadPoolExecutor(1)
        self._expected, self._patient_until = 0, 0.0
        self._worker: asyncio.Task[None] | None = None

    async def ask(self, texts: Sequence[str]) -> Columns:
        if len(self._waiting) >= self._depth:
            raise Overloaded
        future: asyncio.Future[Columns] = asyncio.get_running_loop().create_future()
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
                size += len(batch[-1][0])
            await self._serve(batch)
            self._expected = len(self._waiting) + len(batch) * (size < _BATCH)
            self._patient_until = clock() + min(_PATIENCE * (clock() - start), _LONGEST_WAIT)

    async def _serve(self, batch: Sequence[tuple[Sequence[str], asyncio.Future[Columns]]]) -> None:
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
