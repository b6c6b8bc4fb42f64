"""Answering many requests with one call to the model."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Columns = dict[str, list[Any]]
"""One value for each text, under each name."""

_BATCH = 512  # texts
_GATHER = 0.001  # seconds in which callers that were just answered can ask again


class Overloaded(Exception):
    pass


class Batcher:
    """Whatever arrives while the model works goes into its next call."""

    def __init__(self, answer: Callable[[Sequence[str]], Columns], depth: int) -> None:
        self._answer, self._depth = answer, depth
        self._waiting: deque[tuple[Sequence[str], asyncio.Future[Columns]]] = deque()
        self._thread = ThreadPoolExecutor(1)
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
        while self._waiting:
            seen = 0
            while seen < (seen := len(self._waiting)) < 64:
                await asyncio.sleep(_GATHER)
            batch, size = [], 0
            while self._waiting and size < _BATCH:
                batch.append(self._waiting.popleft())
                size += len(batch[-1][0])
            await self._serve(batch)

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
