"""The words of the `votes` model and their votes. Its certificates rest on this word definition."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
import regex
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.models.architectures.vocabulary import split
from textarmor.text.tokens import sequences

FULL_VOTE = 1000
"""The most that a word can give to a class. Votes are whole numbers, so that ties are exact."""
WORD = regex.compile(r"\w+")


def folded(word: str) -> str:
    """Lower-case the word letter by letter, so that one edit of it is one edit of the result."""
    if word.isascii():
        return word.lower()
    return "".join(letter.lower() if len(letter.lower()) == 1 else letter for letter in word)


def words_of(text: str) -> list[str]:
    """Each run of word characters, folded. Nothing else is normalised, stripped or cut off."""
    if text.isascii():
        return split(text)
    return [folded(word) for word in WORD.findall(text)]


class VoteTable:
    """Each word's vote for each class. Row 0 is that of unknown words, and is zero."""

    def __init__(self, words: Sequence[str], votes: Ints) -> None:
        self.words = list(words)
        self.votes = votes.astype(np.int64)
        self.index = {word: row for row, word in enumerate(words, 1)}

    def ids(self, words: Sequence[str]) -> list[int]:
        """The row of each word."""
        return list(map(self.index.get, words, repeat(0)))

    def occurrences(self, texts: Sequence[str]) -> sparse.csr_array:
        """An entry for each word of each text. Its product with `votes` is the texts' totals."""
        return sequences(texts, lambda text: self.ids(words_of(text))).matrix(len(self.votes))
