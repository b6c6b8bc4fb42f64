"""The answers that an audit has paid for, kept so that a stopped run does not pay again."""

import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from textarmor.core.input import Text
from textarmor.core.replies import TOLERANCE, spread_sample
from textarmor.jobs.journal import Journal
from textarmor.models.adapters.hosted.model import in_requests
from textarmor.models.meter import run_meter
from textarmor.tasks.model import Answer, Model

type _Field = tuple[str, tuple[int, ...], str]
"""A field of an answer, exactly: its type, its shape and its bytes."""


class _Saved(NamedTuple):
    text: Text
    draft: bool
    fields: list[_Field]


class Ledger:
    """Asks a model, and saves each answer as it arrives.

    A saved answer serves once, so a text that is asked again to rule out chance is sent again.
    With `shares_drafts`, the searches pay only once for a text that several of them try.
    """

    def __init__(self, model: Model, journal: Journal, *, shares_drafts: bool = False) -> None:
        self._model = model
        self._journal = journal
        self._meter = run_meter()
        self._shares_drafts = shares_drafts
        self._drafts: dict[Text, Answer] = {}
        self._unused: defaultdict[tuple[Text, bool], deque[Answer]] = defaultdict(deque)
        self._lock = threading.Lock()

    @property
    def credit(self) -> int:
        """How many answers are paid for, and have not been used yet."""
        return sum(map(len, self._unused.values()))

    def recover(self, rechecks: int) -> bool:
        """Take up the journal's answers, if the model still gives a sample of them."""
        saved = [
            _Saved(text if isinstance(text, str) else tuple(text), draft, fields)
            for batch in self._journal.recover()
            for text, draft, fields in batch
        ]
        if not saved:
            return True
        sample = self._recheck_sample(saved, rechecks)
        self._meter.require(len(sample), "Checking that the saved answers are this model's")
        with self._meter.at_least(len(sample)):
            fresh = self._model.answer([each.text for each in sample])
        kind = type(fresh[0])
        for each, answer in zip(sample, fresh, strict=True):
            if not _decoded(kind, each.fields).reply.matches(answer.reply, TOLERANCE):
                return False
        for each in saved:
            self._unused[each.text, each.draft].append(_decoded(kind, each.fields))
        return True

    def clear(self) -> None:
        """Forget every answer."""
        self._journal.clear()
        self._unused.clear()

    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> list[Answer]:
        """The model's answers. Only the texts without an unused answer are sent."""
        if not (draft and self._shares_drafts):
            return self._take(texts, draft)
        new = [text for text in dict.fromkeys(texts) if text not in self._drafts]
        self._drafts.update(zip(new, self._take(new, draft), strict=True))
        return [self._drafts[text] for text in texts]

    def _recheck_sample(self, saved: Sequence[_Saved], size: int) -> list[_Saved]:
        """The saved answers to ask again. A network's drafts are too imprecise to compare."""
        exact = [each for each in saved if not each.draft]
        drafts = [] if self._model.unwrap().encoder else [each for each in saved if each.draft]
        return [*spread_sample(exact, size // 2), *spread_sample(drafts, size // 2)]

    def _take(self, texts: Sequence[Text], draft: bool) -> list[Answer]:
        wanted: defaultdict[Text, int] = defaultdict(int)
        missing = []
        for text in texts:
            wanted[text] += 1
            if wanted[text] > len(self._unused[text, draft]):
                missing.append(text)
        if missing:
            with self._meter.at_least(len(missing)):
                in_requests(self._model, lambda batch: self._buy(batch, draft), missing)
        answers = [self._unused[text, draft].popleft() for text in texts]
        for text in wanted:
            if not self._unused[text, draft]:
                del self._unused[text, draft]
        return answers

    def _buy(self, texts: Sequence[Text], draft: bool) -> None:
        """Ask the model and save its answers, which stay even if another thread's call fails."""
        answered = list(zip(texts, self._model.answer(texts, draft=draft), strict=True))
        with self._lock:
            self._journal.append([[text, draft, _encoded(answer)] for text, answer in answered])
            for text, answer in answered:
                self._unused[text, draft].append(answer)


def _encoded(answer: Answer) -> list[_Field]:
    arrays = map(np.asarray, cast(tuple[object, ...], answer))
    return [(array.dtype.str, array.shape, array.tobytes().hex()) for array in arrays]


def _decoded(kind: type[Answer], fields: Sequence[_Field]) -> Answer:
    arrays = (
        np.frombuffer(bytearray.fromhex(content), dtype).reshape(shape)
        for dtype, shape, content in fields
    )
    return kind(*(array if array.ndim else array.item() for array in arrays))
