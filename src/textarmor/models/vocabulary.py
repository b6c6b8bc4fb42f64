"""The words of our own models. A text that many models read is split into them only once."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress, count, islice, repeat
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from textarmor.core.model import Ints
from textarmor.runtime.batching import Text, Tokens

# Scripts that are written without spaces get one word for each character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]+", regex.V1)
_ASCII_WORD = re.compile(r"\w+")
_KEPT = string.ascii_letters + string.digits + "_"
_ASCII_FOLD = "".join(chr(c).lower() if chr(c) in _KEPT else " " for c in range(128))


def split(text: str) -> list[str]:
    if text.isascii():  # the same words, several times sooner
        return text.translate(_ASCII_FOLD).split()
    return [word.lower() for word in _WORD.findall(text)]


class _Split(NamedTuple):
    sequence: Ints
    distinct: Ints
    """In order of appearance, so that sums do not depend on which texts were remembered first."""
    counts: Ints


class _Memory:
    def __init__(self) -> None:
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)
        self.texts: dict[str, _Split] = {}

    def split(self, text: str) -> _Split:
        ids = list(map(self.ids.__getitem__, split(text)))
        bag = Counter(ids)
        return _Split(
            *(np.fromiter(part, np.int32, len(part)) for part in (ids, bag, bag.values()))
        )


_memory = _Memory()


def remember(texts: Iterable[str]) -> None:
    """Keep these texts' words until `forget`. It changes no result, only the time."""
    for text in texts:
        if text not in _memory.texts:
            _memory.texts[text] = _memory.split(text)


def forget() -> None:
    global _memory
    _memory = _Memory()


def word_counts(texts: Sequence[str], most: int | None = None) -> dict[str, int]:
    """With `most`, words that are clearly not among so many most common ones may be left out."""
    remember(texts)
    splits = [_memory.texts[text] for text in texts]
    totals = np.bincount(
        np.concatenate([s.distinct for s in splits]), np.concatenate([s.counts for s in splits])
    )
    fewest = np.partition(totals, -most)[-most] if most and most < len(totals) else 1
    kept = totals >= max(fewest, 1)
    return dict(
        zip(compress(_memory.ids, kept.tolist()), totals[kept].astype(int).tolist(), strict=True)
    )


def most_common(counts: dict[str, int], size: int) -> list[str]:
    return sorted(counts, key=lambda word: (-counts[word], word))[:size]


class Vocabulary:
    """Numbers its words from 1. Every other word is 0. It serves networks as their tokenizer."""

    pad_id: int | None = 0
    pads_left = False

    def __init__(self, words: Sequence[str], max_tokens: int | None = None) -> None:
        self.words, self.max_tokens = list(words), max_tokens
        self._index = {word: i for i, word in enumerate(words, 1)}
        self._table: Ints = np.zeros(0, np.int32)
        self._table_of = _memory.ids

    def _ids(self, words: Collection[str]) -> Ints:
        return np.fromiter(map(self._index.get, words, repeat(0)), np.int32, len(words))

    def _from_memory(self, ids: Ints) -> Ints:
        if self._table_of is not _memory.ids or len(self._table) != len(_memory.ids):
            self._table, self._table_of = np.zeros(len(_memory.ids), np.int32), _memory.ids
            held = {_memory.ids[w]: i for w, i in self._index.items() if w in _memory.ids}
            self._table[list(held)] = list(held.values())
        return self._table.take(ids)

    def _sequence(self, text: str) -> Ints:
        if known := _memory.texts.get(text):
            return self._from_memory(known.sequence[: self.max_tokens])
        return self._ids(split(text)[: self.max_tokens])

    def counts(self, texts: Sequence[str]) -> sparse.csr_array:
        """How often each text holds each word."""
        known = [s for text in texts if (s := _memory.texts.get(text))]
        if len(known) == len(texts):
            rows = [s.distinct for s in known]
            ids = self._from_memory(np.concatenate(rows))
            values = np.concatenate([s.counts for s in known])
        else:
            bags = [Counter(split(text)) for text in texts]
            rows = [self._ids(bag) for bag in bags]
            ids = np.concatenate(rows)
            values = np.fromiter((n for bag in bags for n in bag.values()), np.int32, len(ids))
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        matrix = sparse.csr_array(
            (values * (ids > 0), np.maximum(ids - 1, 0), starts),
            shape=(len(texts), len(self.words)),
        )
        matrix.eliminate_zeros()
        return matrix

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        """A text without words is one unknown word."""
        rows = (self._sequence(str(text)) for text in texts)
        return [Tokens(ids if len(ids) else [0]) for ids in rows]

    def spans(self, text: str) -> Ints:
        matches = (_ASCII_WORD if text.isascii() else _WORD).finditer(text)
        return np.array([match.span() for match in islice(matches, self.max_tokens)] or [(0, 0)])

    def visible(self, text: str) -> tuple[int, int]:
        known = _memory.texts.get(text)
        if len(known.sequence if known else split(text)) <= (self.max_tokens or len(text)):
            return 0, len(text)
        return 0, int(self.spans(text)[-1, 1])

    def pieces(self, words: Sequence[str]) -> list[Sequence[int]]:
        return [self._ids(split(word)).tolist() for word in words]
