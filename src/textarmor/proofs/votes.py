"""The `votes` model, and its exact certificates. Its sums are whole numbers, so ties are exact."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np
import regex
from scipy.special import softmax

from textarmor.core.model import Ints, Masks, Model, Predictions
from textarmor.models.vocabulary import split

FULL_VOTE = 1000
SHARPNESS = 1.0  # log-odds for each full vote of lead
MOST_RADIUS = 1000
_WORD = regex.compile(r"\w+")


def folded(word: str) -> str:
    """In lower case letter by letter, so that one edit of a word is one edit of its folded form."""
    if word.isascii():
        return word.lower()
    return "".join(lower if len(lower := char.lower()) == 1 else char for char in word)


def words_of(text: str) -> list[str]:
    """Each run of word characters. Nothing is normalised, stripped or cut off."""
    return split(text) if text.isascii() else [*map(folded, _WORD.findall(text))]


class VotesModel(Model):
    """Row 0 of `votes` is that of unknown words, and is zero. A tie goes to the first class."""

    architecture = "votes"

    def __init__(self, name: str, labels: Sequence[str], words: Sequence[str], votes: Ints) -> None:
        self.name, self.labels, self.words = name, tuple(labels), list(words)
        self.votes = votes.astype(np.int64)
        if self.votes.shape != (len(words) + 1, len(labels)) or self.votes[0].any():
            raise ValueError("its votes do not fit its words and classes")
        self._index = {word: i for i, word in enumerate(words, 1)}
        self._worst: dict[int, Ints] = {}

    def _ids(self, words: Sequence[str]) -> list[int]:
        return list(map(self._index.get, words, repeat(0)))

    def _votes_of(self, text: str) -> Ints:
        return self.votes.take(np.array(self._ids(words_of(text)), np.intp), axis=0)

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        sums = np.array([self._votes_of(text).sum(axis=0) for text in texts])
        return Predictions.of(softmax(sums * (SHARPNESS / FULL_VOTE), axis=1), sums.argmax(axis=1))

    def radius(self, text: str, threat: str) -> int:
        """The most word changes, or character edits, that cannot change the prediction."""
        votes = self._votes_of(text)
        winner = int(votes.sum(axis=0).argmax())
        rivals = np.arange(len(self.labels)) != winner
        margins = (votes[:, [winner]] - votes)[:, rivals]
        slack = margins.sum(axis=0) - (np.flatnonzero(rivals) < winner)  # what may still be lost
        if winner not in self._worst:
            self._worst[winner] = (self.votes - self.votes[:, [winner]]).max(axis=0)[rivals]
        brought = self._worst[winner]  # the most that a new word can cost
        taken = np.zeros((len(votes) + 1, len(slack)), int)  # by removing the k best words
        np.cumsum(np.sort(np.maximum(margins, 0), axis=0)[::-1], axis=0, out=taken[1:])

        def holds(gone: Ints, new: Ints) -> Masks:
            costs = taken[np.minimum(gone, len(votes))] + new[:, None] * brought
            held: Masks = (costs <= slack).all(axis=1)
            return held

        def breaks(edits: int) -> bool:
            """A character edit takes out two words and brings in one, or the reverse."""
            joins = np.arange(edits + 1)
            return not holds(edits + joins, 2 * edits - joins).all()

        most = np.where(brought > 0, slack // np.maximum(brought, 1), MOST_RADIUS).min()
        counts = np.arange(1, min(most, MOST_RADIUS) + 1)
        words = int(holds(counts, counts).sum())  # more edits never cost less
        if threat == "words":
            return words
        chars = bisect_left(range(1, words + 1), True, key=breaks)
        return chars or int((self._one_edit_cost(text, winner)[rivals] <= slack).all())

    def _one_edit_cost(self, text: str, winner: int) -> Ints:
        """The most that each class can gain on the winner, by the words that an edit makes."""
        sides = zip(*self._one_edit(text), strict=True)
        gone, new = (np.array([[*ids, 0, 0][:2] for ids in side]) for side in sides)
        moves = self.votes[new].sum(axis=1) - self.votes[gone].sum(axis=1)
        gains: Ints = (moves - moves[:, [winner]]).max(axis=0)
        return gains

    def _one_edit(self, text: str) -> Iterator[tuple[list[int], list[int]]]:
        """The words that one character edit can take out and bring in. It may list too many."""
        matches, ids = list(_WORD.finditer(text)), self._ids
        yield from (([], [new]) for new in self._near(""))
        for word in {folded(match[0]) for match in matches}:
            yield from ((ids([word]), [new]) for new in self._near(word))
            if len(word) > 2 * self._longest + 2:  # only a piece at either end can be a word
                cuts = [*range(self._longest + 1), *range(len(word) - self._longest - 1, len(word))]
            else:
                cuts = list(range(len(word)))
            for cut in cuts:
                for skip in (0, 1):  # a separator is inserted, or takes a letter's place
                    yield ids([word]), ids([word[:cut], word[cut + skip :]])
        for first, second in pairwise(matches):
            if second.start() - first.end() == 1:
                both = [folded(first[0]), folded(second[0])]
                yield from ((ids(both), [new]) for new in self._near("".join(both)))

    def _near(self, word: str) -> set[int]:
        """The unknown word, and every known one within an edit."""
        forms = _shortened(word) if len(word) <= self._longest + 1 else ()
        return {0, *(i for form in forms for i in self._by_deletion.get(form, ()))}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.words), default=0)

    @cached_property
    def _by_deletion(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for word, index in self._index.items():
            for form in _shortened(word):
                found[form].append(index)
        return found


def _shortened(word: str) -> set[str]:
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}
