"""What a single character edit can do to the totals of the `votes` model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from textarmor.core.arrays import Ints
from textarmor.models.architectures.vote_table import WORD, VoteTable, folded

type _Replacement = tuple[list[int], list[int]]
"""The words that an edit removes and those that it adds, each at most two."""


class SingleEdits:
    """Lists the words that one character edit can make. It may list too many, and never too few."""

    def __init__(self, table: VoteTable) -> None:
        self._table = table
        self._longest = max(map(len, table.words), default=0)
        self._by_deletion: dict[str, list[int]] = defaultdict(list)
        for word, row in table.index.items():
            for form in _deletions(word):
                self._by_deletion[form].append(row)

    def worst_gains(self, text: str, winner: int) -> Ints:
        """The most votes that each class can gain on the winner through one character edit."""
        removed, added = zip(*self._replacements(text), strict=True)
        changes = self._totals(added) - self._totals(removed)
        gains: Ints = (changes - changes[:, [winner]]).max(axis=0)
        return gains

    def _totals(self, groups: Sequence[list[int]]) -> Ints:
        # Each group is padded to two words with id 0, the unknown word, which has no votes.
        pairs = np.array([[*ids, 0, 0][:2] for ids in groups])
        totals: Ints = self._table.votes[pairs].sum(axis=1)
        return totals

    def _replacements(self, text: str) -> Iterator[_Replacement]:
        matches = list(WORD.finditer(text))
        yield from self._respellings([])  # a new word of one letter
        for word in {folded(match[0]) for match in matches}:
            yield from self._respellings([word])
            yield from self._splits(word)
        for first, second in pairwise(matches):
            # Two words with one character between them can be joined by one edit.
            if second.start() - first.end() == 1:
                yield from self._respellings([folded(first[0]), folded(second[0])])

    def _respellings(self, words: list[str]) -> Iterator[_Replacement]:
        """The words become one: an unknown word, or a known one within an edit of them joined."""
        joined = "".join(words)
        neighbours = {0}
        if len(joined) <= self._longest + 1:
            for form in _deletions(joined):
                neighbours.update(self._by_deletion.get(form, ()))
        removed = self._table.ids(words)
        return ((removed, [neighbour]) for neighbour in neighbours)

    def _splits(self, word: str) -> Iterator[_Replacement]:
        """A separator is inserted into the word, or takes a letter's place."""
        cuts: Sequence[int] = range(len(word))
        reach = self._longest + 1
        if len(word) > 2 * reach:  # only a piece at either end can be a known word
            cuts = [*cuts[:reach], *cuts[-reach:]]
        removed = self._table.ids([word])
        for cut in cuts:
            yield removed, self._table.ids([word[:cut], word[cut:]])
            yield removed, self._table.ids([word[:cut], word[cut + 1 :]])


def _deletions(word: str) -> set[str]:
    """The word and its one-letter deletions. Words one edit apart share one of these forms."""
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}
