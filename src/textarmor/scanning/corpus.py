"""All the texts as one array of token ids, so that phrases are counted without strings.

A scan has tokens of its own, and not the words of `text.words`. Triggers and styles can
be punctuation, which is no word, and a Chinese trigger can start at any character.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from textarmor.core.arrays import Ints, Masks
from textarmor.text import english
from textarmor.text.tokens import LOWER, sequences

TOKEN = regex.compile(r"\p{Han}|[\w--\p{Han}]+|\S", regex.V1)
START = 0  # the token before each text
MIX = np.uint64(0x9E3779B97F4A7C15)  # an odd multiplier that scrambles a hash
_COMMON_WORDS = 30_000  # A word that ranks below this many in English is uncommon.
_MAX_UNCOMMON_SHARE = 0.3  # In English data, a smaller share of the running words is uncommon.


class Grams(NamedTuple):
    """The phrases of one length that several rows hold."""

    length: int
    counts: sparse.csr_array
    """How often each row holds each phrase, of shape (rows, phrases)."""
    positions: Ints
    """Where each phrase first occurs."""


def _sorted_by(keys: Ints, values: Ints) -> tuple[Ints, Ints]:
    """The keys in order, and their values with them.

    Sorting numbers is far quicker than `argsort`, so a first, rough sort has each key's index in
    place of its low bits.
    """
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    indexed = keys & ~low | np.arange(len(keys), dtype=np.uint64)
    rough = (np.sort(indexed) & low).view(np.int64)
    keys = np.take(keys, rough)
    order = np.argsort(keys, kind="stable")  # quick where nearly all is in order
    return np.take(keys, order), np.take(values, np.take(rough, order))


class Corpus:
    """Lower-cased tokens. A position is an index into `ids`, and `row_of` gives its row."""

    def __init__(self, texts: Sequence[str]) -> None:
        index: dict[str, int] = defaultdict(count(START + 1).__next__, {"": START})
        ids, bounds = sequences(
            texts, lambda text: map(index.__getitem__, TOKEN.findall(text.lower())), LOWER
        )
        self.texts = texts
        self.words = list(index)
        self.ids = np.insert(ids, bounds[:-1], START)
        self.lengths = np.diff(bounds) + 1
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.row_of = np.repeat(np.arange(len(texts), dtype=np.int32), self.lengths)

    def _keys(self, length: int) -> tuple[Ints, Ints]:
        """A hash of each phrase that lies within one text, and its position."""
        size = max(len(self.ids) - length + 1, 0)
        keys = np.zeros(size, np.uint64)
        for step in range(length):
            if step:
                keys ^= keys >> np.uint64(29)
            keys += (self.ids[step : step + size] + 1).view(np.uint32)
            keys *= MIX
        positions = np.flatnonzero(self.row_of[:size] == self.row_of[length - 1 :])
        return keys[positions], positions

    def grams(self, length: int, fewest: int) -> Grams:
        """The phrases of this length that occur `fewest` times or more."""
        keys, positions = _sorted_by(*self._keys(length))
        # Equal phrases now lie together, so each run of equal keys is one phrase.
        first = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]][: len(keys)])
        sizes = np.diff(np.r_[first, len(keys)])
        common = sizes >= fewest
        columns = np.repeat(np.arange(common.sum(), dtype=np.int32), sizes[common])
        rows = self.row_of[positions[np.repeat(common, sizes)]]
        shape = len(self.texts), int(common.sum())
        counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
        return Grams(length, counts, positions[first[common]])

    def occurrences(self, phrase: Sequence[int], rows: Ints) -> Ints:
        """The first position of the phrase in each of these rows that holds it."""
        # List every position in these rows where the phrase would fit, then keep the matches.
        sizes = np.maximum(self.lengths[rows] - len(phrase) + 1, 0)
        offsets = self.starts[rows] - (np.cumsum(sizes) - sizes)
        positions = np.repeat(offsets, sizes) + np.arange(sizes.sum())
        for step, token in enumerate(phrase):
            positions = positions[self.ids[positions + step] == token]
        first: Ints = positions[np.unique(self.row_of[positions], return_index=True)[1]]
        return first

    @cached_property
    def grammatical(self) -> Masks:
        """For each token: whether it is a function word or punctuation, but no negation."""
        plain = english.FUNCTION_WORDS - english.NEGATIONS
        return np.array([word in plain or not word.isalnum() or word == "s" for word in self.words])

    @cached_property
    def uncommon(self) -> Masks:
        """For each token: whether English hardly has it."""
        ranks = english.frequency_ranks()
        return np.array([ranks.get(word, np.inf) > _COMMON_WORDS for word in self.words])

    @cached_property
    def is_english(self) -> bool:
        """Whether most of the running words are common English ones."""
        uses = np.bincount(self.ids) * np.array([word.isalpha() for word in self.words])
        return bool(uses @ self.uncommon < _MAX_UNCOMMON_SHARE * uses.sum())

    def quote(self, position: int, length: int) -> str:
        """A phrase as its text spells it."""
        return self.split_at(position, length)[1]

    def split_at(self, position: int, length: int) -> tuple[str, str, str]:
        """The text before a phrase, the phrase, and the text after it."""
        row = int(self.row_of[position])
        text = self.texts[row]
        first = position - self.starts[row] - 1
        spans = [match.span() for match in TOKEN.finditer(text.lower())]
        if len(text.lower()) != len(text):  # the spans fit only the lower-cased text
            text = text.lower()
        start, _ = spans[max(first, 0)]
        _, end = spans[first + length - 1]
        return text[:start], text[start:end], text[end:]
