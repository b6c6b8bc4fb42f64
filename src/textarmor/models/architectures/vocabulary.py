"""The tokenizer of our own models. Saved models depend on its definition of a word."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import compress, islice, repeat
from typing import cast

import numpy as np
import regex
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.core.caching import per_run
from textarmor.core.input import Text
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.models.architectures.word_memory import WordMemory
from textarmor.runtime.batching import Tokens
from textarmor.text.tokens import WORDS_ONLY, sequences

# Scripts that are written without spaces get one word for each character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]+", regex.V1)
_ASCII_WORD = re.compile(r"\w+")


def split(text: str) -> list[str]:
    """The text's words in lower case. `_WORD` is slow, so it is run only on non-ASCII chunks."""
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


@per_run
def word_memory() -> WordMemory:
    """The texts that this run has split. It saves time, and changes no result."""
    return WordMemory(split)


def remember(texts: Iterable[str]) -> None:
    """Keep these texts' words for the rest of the run."""
    word_memory().add(texts)


def forget() -> None:
    """Empty the run's word memory."""
    word_memory().clear()


def word_counts(texts: Sequence[str], most: int | None = None) -> dict[str, int]:
    """How often each word occurs. With `most`, only so many common ones, and their ties."""
    memory = word_memory()
    memory.add(texts)
    totals = memory.bags(texts).sum(axis=0)
    kept = totals > 0
    if most and most < len(totals):
        kept &= totals >= np.partition(totals, -most)[-most]
    return dict(zip(compress(memory.ids, kept.tolist()), totals[kept].tolist(), strict=True))


def most_common(counts: dict[str, int], size: int) -> list[str]:
    """The most common words first, and those that tie in alphabetical order."""
    return sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:size]


class Vocabulary(Shippable):
    """Numbers its words from 1. Every other word is 0. It serves networks as their tokenizer."""

    pad_id: int | None = 0

    def __init__(self, words: Sequence[str], max_tokens: int | None = None) -> None:
        self.words = list(words)
        self.max_tokens = max_tokens
        self._index = {word: i for i, word in enumerate(words, 1)}

    def for_worker(self, device: object) -> Rebuilder:
        return Vocabulary, (self.words, self.max_tokens)

    def counts(self, texts: Sequence[Text]) -> sparse.csr_array:
        """How often each text holds each word.

        Pairs get a block of columns for each field, and one for the words that the fields share.
        """
        if not _are_pairs(texts):
            return self._counts(cast(Sequence[str], texts))
        blocks = [self._counts(field) for field in zip(*texts, strict=True)]
        shared = reduce(sparse.csr_array.minimum, blocks)
        return sparse.hstack([*blocks, shared], format="csr")

    def _counts(self, texts: Sequence[str]) -> sparse.csr_array:
        if memory := self._memory_of(texts):
            return memory.bags(texts)[:, self._columns_in(memory)]
        return sequences(texts, self._ids).matrix(len(self.words) + 1) @ self._without_unknown

    def fields_in(self, columns: int) -> int:
        """The number of fields in inputs whose `counts` have so many columns."""
        # A single text has one block of columns. Several fields have one each, plus a shared one.
        return max(columns // len(self.words) - 1, 1)

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        """Each input's word ids. Each field of a pair is a segment, with a limit of its own."""
        if not _are_pairs(texts):
            return list(map(Tokens, self._encode(cast(Sequence[str], texts))))
        by_field = [self._encode(field) for field in zip(*texts, strict=True)]
        return [_joined(fields) for fields in zip(*by_field, strict=True)]

    def _encode(self, texts: Sequence[str]) -> list[Sequence[int] | Ints]:
        """Each text's word ids, up to the limit. A text without words is one unknown word."""
        rows: list[Ints]
        if memory := self._memory_of(texts):
            ids = np.zeros(len(memory.ids) + 1, np.int32)
            ids[self._columns_in(memory)] = np.arange(1, len(self.words) + 1)
            rows = [ids.take(memory.sequence(text)[: self.max_tokens]) for text in texts]
        else:
            rows = [row[: self.max_tokens] for row in sequences(texts, self._ids).rows()]
        return [row if len(row) else [0] for row in rows]

    def spans(self, text: str) -> Ints:
        """The start and the end of each of the text's tokens."""
        pattern = _ASCII_WORD if text.isascii() else _WORD
        spans = [match.span() for match in islice(pattern.finditer(text), self.max_tokens)]
        return np.array(spans or [(0, 0)])

    def visible(self, text: str) -> tuple[int, int]:
        """The span of the text that lies within the limit."""
        memory = word_memory()
        words = memory.sequence(text) if text in memory.rows else split(text)
        if self.max_tokens is None or len(words) <= self.max_tokens:
            return 0, len(text)
        return 0, int(self.spans(text)[-1, 1])

    def pieces(self, words: Sequence[str]) -> list[Sequence[int]]:
        """The token ids of each word."""
        return [list(self._ids(word)) for word in words]

    def _ids(self, text: str) -> Iterator[int]:
        return map(self._index.get, split(text), repeat(0))

    def _memory_of(self, texts: Sequence[str]) -> WordMemory | None:
        """The run's memory, if it holds all the texts and they are enough to repay a look-up."""
        memory = word_memory()
        if memory.holds(texts) and sum(map(len, texts)) > len(self.words):
            return memory
        return None

    def _columns_in(self, memory: WordMemory) -> Ints:
        """Each word's column in the memory. A word that the memory lacks gets the empty column."""
        return np.fromiter(map(memory.ids.get, self.words, repeat(len(memory.ids))), np.int32)

    @cached_property
    def _without_unknown(self) -> sparse.csr_array:
        """A product with this matrix sums repeated words, and drops the column of unknown ones."""
        size = len(self.words)
        return sparse.eye_array(size + 1, size, k=-1, dtype=np.int32, format="csr")


def _are_pairs(texts: Sequence[Text]) -> bool:
    return len(texts) > 0 and isinstance(texts[0], tuple)


def _joined(fields: Sequence[Sequence[int] | Ints]) -> Tokens:
    segments = [segment for segment, ids in enumerate(fields) for _ in range(len(ids))]
    return Tokens(np.concatenate(fields), segments)
