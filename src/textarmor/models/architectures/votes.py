"""The `votes` model, and its exact certificates. Its sums are whole numbers, so ties are exact."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, repeat
from pathlib import Path

import numpy as np
import regex
from safetensors.numpy import load_file
from scipy import sparse
from scipy.special import softmax

from textarmor.core.arrays import Ints
from textarmor.jobs.layout import WEIGHTS
from textarmor.models.architectures.architecture import WordArchitecture
from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.vocabulary import split
from textarmor.models.manifest import Manifest
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.text.tokens import sequences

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


class VotesModel(Classifier):
    """Row 0 of `votes` is that of unknown words, and is zero. A tie goes to the first class."""

    architecture = "votes"

    def __init__(self, name: str, labels: Sequence[str], words: Sequence[str], votes: Ints) -> None:
        self.name, self.labels, self.words = name, tuple(labels), list(words)
        self.votes = votes.astype(np.int64)
        if self.votes.shape != (len(words) + 1, len(labels)) or self.votes[0].any():
            raise ValueError("its votes do not fit its words and classes")
        self._index = {word: i for i, word in enumerate(words, 1)}

    def _ids(self, words: Sequence[str]) -> list[int]:
        return list(map(self._index.get, words, repeat(0)))

    def _read(self, texts: Sequence[str]) -> tuple[sparse.csr_array, Ints]:
        """Each text's words, and the sum of their votes."""
        held = sequences(texts, lambda text: self._ids(words_of(text))).matrix(len(self.votes))
        return held, held @ self.votes

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        _, sums = self._read(texts)
        return Predictions.of(softmax(sums * (SHARPNESS / FULL_VOTE), axis=1), sums.argmax(axis=1))

    def certificates(self, texts: Sequence[str], threat: str) -> tuple[Ints, Ints]:
        """Each prediction, and the most word changes or character edits that cannot change it."""
        held, sums = self._read(texts)
        winners, classes = sums.argmax(axis=1), np.arange(len(self.labels))
        slack = sums.max(axis=1, keepdims=True) - sums - (classes < winners[:, None])
        present, groups = np.unique(winners, return_inverse=True)
        brought = np.array([(self.votes - self.votes[:, [c]]).max(axis=0) for c in present])[groups]
        rows, radii = np.arange(len(texts)), np.full(len(texts), MOST_RADIUS)
        owners = np.repeat(rows, np.diff(held.indptr))
        places, leaders = held.indices * np.int64(len(classes)), winners[owners]
        own = self.votes.take(places + leaders)
        for step in classes[1:]:
            rivals = (winners + step) % len(classes)
            margins = own - self.votes.take(places + rivals[owners])
            contest = margins, owners, brought[rows, rivals], slack[rows, rivals]
            radii = np.minimum(radii, _most_edits(*contest, threat))
        for row in np.flatnonzero(radii == 0).tolist() if threat == "chars" else ():
            radii[row] = (self._one_edit_cost(texts[row], winners[row]) <= slack[row]).all()
        return winners, radii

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


def _most_edits(margins: Ints, owners: Ints, brought: Ints, slack: Ints, threat: str) -> Ints:
    """For each text, the edits that cannot cost more than its `slack` against its rival.

    Each word has a margin and an owning text. `brought` is the most that a new word can cost.
    """
    owners, margins = owners[margins > 0], margins[margins > 0]
    dearer = np.bincount(owners[margins > brought[owners]], minlength=len(slack))
    sizes, span = np.bincount(owners, minlength=len(slack)), margins.max(initial=0) + 1
    best_first = owners * span - np.sort(owners * span - margins)
    taken, starts = np.cumsum(np.r_[0, best_first]), np.cumsum(sizes) - sizes

    def cost(edits: Ints) -> Ints:
        gone = new = edits
        if threat == "chars":  # an edit takes out two words and brings in one, or the reverse
            joins = np.clip(dearer - edits, 0, edits)
            gone, new = edits + joins, 2 * edits - joins
        worst: Ints = taken[starts + np.minimum(gone, sizes)] - taken[starts] + new * brought
        return worst

    radii = np.zeros_like(slack)
    for bit in reversed(range(MOST_RADIUS.bit_length())):  # more edits never cost less
        radii += 2**bit * (cost(radii + 2**bit) <= slack)
    return radii


def _shortened(word: str) -> set[str]:
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))}


class VotesArchitecture(WordArchitecture):
    """It reads every word of a text, and is trained without a validation split."""

    name = "votes"
    options = frozenset({"epochs", "learning_rate", "batch_size"})
    recipe = Recipe(0.1, epochs=5, batch_size=128, weight_decay=0.02)

    def open(self, folder: Path, manifest: Manifest, device: str) -> VotesModel:
        votes = load_file(folder / WEIGHTS)["votes"]
        return VotesModel(str(folder), manifest.labels, manifest.vocabulary or [], votes)


VOTES = VotesArchitecture()
