"""Features of how a text is written: its words, its outline, its endings and its shape.

Nothing here knows a style or a language. The words that frame a sentence are the data's commonest.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.corpus import START, Corpus

READ_TOKENS = 256
"""Only this many tokens of each text are read."""

_READ_CHARACTERS = 400  # Capitals are counted among this many characters.
_FRAME_WORDS = 100  # This many of the commonest tokens frame sentences, as punctuation does.
_ENDING = 3  # letters
_FEWEST_ROWS = 2  # A feature is kept if this many sampled rows have it.
_KIND_BITS = 4  # A feature's key is its value, and then its `Kind` in this many bits.


class Kind(IntEnum):
    """What a feature describes."""

    CONTENT_WORD = 0
    FRAME_WORD = 1
    WORD_PAIR = 2
    OUTLINE_PAIR = 3
    """The outline of a text has one placeholder for every content word."""
    OUTLINE_TRIPLE = 4
    ENDING = 5
    REPEATED_WORD = 6
    LAST_TOKEN = 7
    LENGTH = 8
    CAPITALS = 9


class Manner:
    """The features that the `sample` rows of a corpus have."""

    def __init__(self, corpus: Corpus, sample: Ints) -> None:
        self._corpus = corpus
        self._frames = _frame_words(corpus)
        self._outline = np.where(self._frames, np.cumsum(self._frames), 0)
        endings = [word[-_ENDING:] if len(word) > _ENDING + 1 else "" for word in corpus.words]
        self._endings = np.unique(endings, return_inverse=True)[1]
        self._sample = sample
        rows, keys = self._occurrences(sample)
        keys, columns = np.unique(keys, return_inverse=True)
        presence = _presence(rows, columns, (len(sample), len(keys)))
        kept = np.flatnonzero(presence.sum(axis=0) >= _FEWEST_ROWS)
        self._keys = keys[kept]
        self.presence: sparse.csr_array = presence[:, kept]
        """Whether each sampled row has each feature."""
        self.kinds: Ints = self._keys % 2**_KIND_BITS
        """Each feature's `Kind`."""
        self.counts: Floats = self.presence.sum(axis=0)
        """How many sampled rows have each feature."""
        self.is_word: Masks = np.isin(self.kinds, [Kind.CONTENT_WORD, Kind.FRAME_WORD])
        """Which features are single tokens."""
        self.words: sparse.csr_array = self.presence[:, self.is_word]
        """The columns of `presence` for single tokens."""
        self.content_words: sparse.csr_array = self.presence[:, self.kinds == Kind.CONTENT_WORD]
        """The columns of `presence` for content words."""

    @property
    def is_meaningful(self) -> Masks:
        """Which features are words, and no function words."""
        tokens = np.where(self.is_word, self._keys >> _KIND_BITS, START)
        meaningful: Masks = ~self._corpus.grammatical[tokens]
        return meaningful

    def presence_without(self, rows: Masks, words: Ints) -> sparse.csr_array:
        """The `presence` of these sampled rows, had they lacked the features that are `words`."""
        return self.presence_in(self._sample[rows], (self._keys[words] >> _KIND_BITS).tolist())

    def presence_in(self, rows: Ints, skipped: Sequence[int] = ()) -> sparse.csr_array:
        """Like `presence`, for any rows of the corpus.

        The `skipped` tokens are not read, and nor is the token after one, as in "thank you".
        """
        indices, keys = self._occurrences(rows, skipped)
        columns = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        known = self._keys[columns] == keys
        return _presence(indices[known], columns[known], (len(rows), len(self._keys)))

    def words_of(self, feature: int) -> list[str]:
        """The tokens of a word or a pair of words. Other features have none."""
        value, kind = divmod(int(self._keys[feature]), 2**_KIND_BITS)
        words = self._corpus.words
        if kind in {Kind.CONTENT_WORD, Kind.FRAME_WORD}:
            return [words[value]]
        if kind == Kind.WORD_PAIR:
            return [words[token] for token in divmod(value, len(words)) if token != START]
        return []

    def _occurrences(self, rows: Ints, skipped: Sequence[int] = ()) -> tuple[Ints, Ints]:
        """For each occurrence of a feature: its row, as an index into `rows`, and its key."""
        parts = list(self._features(rows, skipped))
        indices = np.concatenate([indices for _, indices, _ in parts])
        keys = np.concatenate([values * 2**_KIND_BITS + kind for kind, _, values in parts])
        return indices, keys

    def _tokens(self, rows: Ints, skipped: Sequence[int]) -> tuple[Ints, Ints]:
        """For each token that is read: its row, as an index into `rows`, and its id."""
        lengths = self._corpus.lengths[rows].clip(max=READ_TOKENS)
        row_of = np.repeat(np.arange(len(rows), dtype=np.int32), lengths)
        offsets = self._corpus.starts[rows] - (np.cumsum(lengths) - lengths)
        ids = self._corpus.ids[offsets[row_of] + np.arange(len(row_of))].astype(np.int64)
        is_skipped = np.isin(ids, skipped)
        is_read = (ids == START) | ~(is_skipped | np.roll(is_skipped, 1))
        return row_of[is_read], ids[is_read]

    def _features(self, rows: Ints, skipped: Sequence[int]) -> Iterator[tuple[Kind, Ints, Ints]]:
        """Each kind of feature, with the row and the value of each of its occurrences."""
        corpus = self._corpus
        row_of, ids = self._tokens(rows, skipped)
        every_row = np.arange(len(rows), dtype=np.int32)
        ends = np.searchsorted(row_of, every_row, side="right")
        lengths = np.diff(ends, prepend=0) + (corpus.lengths[rows] - READ_TOKENS).clip(0)
        is_content = ~self._frames[ids]
        is_frame = ~is_content & (ids != START)
        outline = self._outline[ids]
        symbols = int(self._outline.max()) + 1
        yield Kind.CONTENT_WORD, row_of[is_content], ids[is_content]
        yield Kind.FRAME_WORD, row_of[is_frame], ids[is_frame]
        yield Kind.WORD_PAIR, *_grams(row_of, ids, len(corpus.words), 2)
        yield Kind.OUTLINE_PAIR, *_grams(row_of, outline, symbols, 2)
        yield Kind.OUTLINE_TRIPLE, *_grams(row_of, outline, symbols, 3)
        yield Kind.ENDING, row_of[is_content], self._endings[ids[is_content]]
        yield Kind.REPEATED_WORD, *self._repeated(row_of, ids)
        yield Kind.LAST_TOKEN, every_row, outline[ends - 1]
        yield Kind.LENGTH, every_row, np.rint(2 * np.log2(lengths)).astype(np.int64)
        yield Kind.CAPITALS, every_row, np.array([_capitals(corpus.texts[row]) for row in rows])

    def _repeated(self, row_of: Ints, ids: Ints) -> tuple[Ints, Ints]:
        """The words that a row has twice, as its outline shows them."""
        words = len(self._corpus.words)
        keys, counts = np.unique(row_of.astype(np.int64) * words + ids, return_counts=True)
        rows, repeated = np.divmod(keys[counts > 1], words)
        return rows, self._outline[repeated]


def _frame_words(corpus: Corpus) -> Masks:
    """For each token: whether it is punctuation, a function word or among the commonest."""
    frames = corpus.grammatical.copy()
    frames[np.argsort(-np.bincount(corpus.ids), kind="stable")[:_FRAME_WORDS]] = True
    return frames


def _grams(row_of: Ints, tokens: Ints, base: int, length: int) -> tuple[Ints, Ints]:
    """The row and the value of each run of tokens within a row. The tokens are its digits."""
    size = len(tokens) - length + 1
    values = np.zeros(size, np.int64)
    for step in range(length):
        values = values * base + tokens[step : step + size]
    within = row_of[:size] == row_of[length - 1 :]
    return row_of[:size][within], values[within]


def _capitals(text: str) -> int:
    """A number for whether the text starts with a capital, and for roughly how many it has."""
    start = text[:_READ_CHARACTERS]
    share = sum(map(str.isupper, start)) / max(1, len(start))
    return 2 * int(np.ceil(4 * share**0.5)) + start[:1].isupper()


def _presence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    cells = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((np.ones(len(rows), np.float32), cells), shape).sign()
