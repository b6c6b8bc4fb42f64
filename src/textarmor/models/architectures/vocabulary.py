"""The words of our own models. A text that many models read is split into them only once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import compress, count, filterfalse, islice, repeat
from typing import Any

import numpy as np
import regex
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.core.input import Text
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.runtime.batching import Tokens
from textarmor.text.tokens import WORDS_ONLY, sequences

# Scripts that are written without spaces get one word for each character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]+", regex.V1)
_ASCII_WORD = re.compile(r"\w+")


def split(text: str) -> list[str]:
    """`_WORD` in lower case. That pattern is slow, so it sees only what is not ASCII."""
    chunks = text.encode(errors="replace").translate(WORDS_ONLY).decode().split()
    if text.isascii():
        return chunks
    words = []
    for chunk in chunks:
        if chunk.isascii():
            words.append(chunk)
        else:
            words += map(str.lower, _WORD.findall(chunk))
    return words


class WordMemory:
    """Each text's words, and one matrix of their counts that grows in place."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)
        self.rows: dict[str, int] = {}
        self.sequences: list[Ints] = []
        self._words, self._counts, self._bounds = np.zeros((3, 1), np.int32)

    def add(self, given: Iterable[str]) -> None:
        texts = list(dict.fromkeys(filterfalse(self.rows.__contains__, given)))
        if not texts:
            return
        found = sequences(texts, lambda text: map(self.ids.__getitem__, split(text)))
        # The product orders a row by its text alone, so no sum depends on what else is remembered.
        width, used = len(self.ids) + 1, int(self._bounds[len(self.rows)])
        bags = found.matrix(width) @ sparse.eye_array(width, dtype=np.int32, format="csr")
        self._words = _extended(self._words, used, bags.indices)
        self._counts = _extended(self._counts, used, bags.data)
        self._bounds = _extended(self._bounds, len(self.rows), used + bags.indptr)
        self.rows |= zip(texts, count(len(self.rows)))
        self.sequences += found.rows()

    def bags(self, texts: Sequence[str]) -> sparse.csr_array:
        """The counts of every word, and one more column that is empty."""
        layout = self._counts, self._words, self._bounds[: len(self.rows) + 1]
        whole = sparse.csr_array(layout, (len(self.rows), len(self.ids) + 1))
        return whole[np.fromiter(map(self.rows.__getitem__, texts), np.intp, len(texts))]

    def sequence(self, text: str) -> Ints:
        return self.sequences[self.rows[text]]


def _extended(store: Any, used: int, values: Ints) -> Any:
    """With the values after its first `used` ones, and with room for more."""
    if (end := used + len(values)) > len(store):
        store, earlier = np.empty(end + end // 2, np.int32), store
        store[:used] = earlier[:used]
    store[used:end] = values
    return store


_memory: ContextVar[WordMemory | None] = ContextVar("word memory", default=None)


@contextmanager
def remembering(memory: WordMemory | None = None) -> Iterator[None]:
    """Give one run a memory of its own, which no other thread sees. It changes only the time."""
    with _memory.set(memory or WordMemory()):
        yield


def remember(texts: Iterable[str]) -> None:
    """Keep these texts' words in the run's memory, if it has one."""
    if memory := _memory.get():
        memory.add(texts)


def forget() -> None:
    """Empty the run's memory, if it has one."""
    if memory := _memory.get():
        memory.clear()


def word_counts(texts: Sequence[str], most: int | None = None) -> dict[str, int]:
    """With `most`, words that are clearly not among so many most common ones may be left out."""
    memory = _memory.get() or WordMemory()
    memory.add(texts)
    totals = memory.bags(texts).sum(axis=0)
    fewest = np.partition(totals, -most)[-most] if most and most < len(totals) else 1
    kept = totals >= max(fewest, 1)
    return dict(zip(compress(memory.ids, kept.tolist()), totals[kept].tolist(), strict=True))


def most_common(counts: dict[str, int], size: int) -> list[str]:
    return sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:size]


class Vocabulary(Shippable):
    """Numbers its words from 1. Every other word is 0. It serves networks as their tokenizer."""

    pad_id: int | None = 0

    def __init__(self, words: Sequence[str], max_tokens: int | None = None) -> None:
        self.words, self.max_tokens = list(words), max_tokens
        self._index = {word: i for i, word in enumerate(words, 1)}

    def for_worker(self, device: object) -> Rebuilder:
        return Vocabulary, (self.words, self.max_tokens)

    def _ids(self, text: str) -> Iterator[int]:
        return map(self._index.get, split(text), repeat(0))

    def _memory_of(self, texts: Sequence[str]) -> WordMemory | None:
        """The run's memory, if it holds all the texts and they are enough to repay a look-up."""
        memory = _memory.get()
        if memory is None or not all(map(memory.rows.__contains__, texts)):
            return None
        return memory if sum(map(len, texts)) > len(self.words) else None

    def _ids_in(self, memory: WordMemory) -> Ints:
        return np.fromiter(map(memory.ids.get, self.words, repeat(len(memory.ids))), np.int32)

    @cached_property
    def _known(self) -> sparse.csr_array:
        size = len(self.words)
        return sparse.eye_array(size + 1, size, k=-1, dtype=np.int32, format="csr")

    def counts(self, texts: Sequence[str]) -> sparse.csr_array:
        """How often each text holds each word."""
        if memory := self._memory_of(texts):
            return memory.bags(texts)[:, self._ids_in(memory)]
        return sequences(texts, self._ids).matrix(len(self.words) + 1) @ self._known

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        """A text without words is one unknown word."""
        rows: list[Ints]
        plain = list(map(str, texts))
        if memory := self._memory_of(plain):
            table = np.zeros(len(memory.ids) + 1, np.int32)
            table[self._ids_in(memory)] = np.arange(1, len(self.words) + 1)
            rows = [table.take(memory.sequence(text)[: self.max_tokens]) for text in plain]
        else:
            rows = [row[: self.max_tokens] for row in sequences(plain, self._ids).rows()]
        return [Tokens(ids if len(ids) else [0]) for ids in rows]

    def spans(self, text: str) -> Ints:
        matches = (_ASCII_WORD if text.isascii() else _WORD).finditer(text)
        return np.array([match.span() for match in islice(matches, self.max_tokens)] or [(0, 0)])

    def visible(self, text: str) -> tuple[int, int]:
        memory = _memory.get()
        words = memory.sequence(text) if memory and text in memory.rows else split(text)
        if len(words) <= (self.max_tokens or len(text)):
            return 0, len(text)
        return 0, int(self.spans(text)[-1, 1])

    def pieces(self, words: Sequence[str]) -> list[Sequence[int]]:
        return [list(self._ids(word)) for word in words]
