"""A certificate against poisoning (Levine and Feizi 2021): a vote among models of disjoint rows."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Example
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.models.architectures.tfidf import Arrays
from textarmor.models.architectures.vocabulary import split
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.text import english
from textarmor.training.problem import Problem

_STEP = 2048
_RAREST = 3000  # the rank past which all words weigh alike


class PartitionVote(Classifier):
    """A tie goes to the first class."""

    @abstractmethod
    def ballots(self, texts: Sequence[str]) -> Ints:
        """Of shape (texts, parts)."""

    def counts(self, texts: Sequence[str]) -> Ints:
        steps = (self.ballots(texts[i : i + _STEP]) for i in range(0, len(texts), _STEP))
        return np.array([np.bincount(own, minlength=len(self.labels)) for s in steps for own in s])

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        counts = self.counts(texts)
        return Predictions.of(counts / counts.sum(axis=1, keepdims=True), counts.argmax(axis=1))


def poison_radii(counts: Ints) -> Ints:
    """A changed row reaches one part, which moves one of the winner's votes to a rival."""
    winners, classes = counts.argmax(axis=1)[:, None], np.arange(counts.shape[1])
    rivals = np.where(classes == winners, -1, counts + (classes < winners))
    radii: Ints = (counts.max(axis=1) - rivals.max(axis=1)) // 2
    return radii


def parts_of(problem: Problem, count: int, progress: Progress) -> Iterator[Problem | int]:
    """Each part's rows, sorted. One with fewer than two classes is just the class it votes for."""
    parts: list[list[Example]] = [[] for _ in range(count)]
    for example in sorted(problem.examples, key=lambda e: (e.text, str(e.label))):
        digest = hashlib.sha256(example.text.encode()).digest()
        parts[int.from_bytes(digest[:8]) % count].append(example._replace(row=0))
    for done, rows in enumerate(parts):
        progress("parts", done, count)
        part = Problem(rows, problem.classes)
        yield part if len(set(part.targets.tolist())) > 1 else int(part.targets.max(initial=0))


class Committee(PartitionVote):
    """Members of any architecture."""

    def __init__(
        self, name: str, labels: Sequence[str], members: Sequence[Classifier | int]
    ) -> None:
        self.name, self.labels, self.members = name, tuple(labels), members

    @classmethod
    def fitted(
        cls,
        name: str,
        problem: Problem,
        count: int,
        fit: Callable[[Problem], Classifier],
        progress: Progress,
    ) -> Committee:
        members: list[Classifier | int] = []
        for part in parts_of(problem, count, progress):
            wordless = not isinstance(part, int) and not any(
                len(w) > 1 for t in part.texts for w in split(t)
            )
            members.append(part if isinstance(part, int) else 0 if wordless else fit(part))
        return cls(name, problem.classes, members)

    def ballots(self, texts: Sequence[str]) -> Ints:
        each = (
            np.full(len(texts), m) if isinstance(m, int) else m.predict(texts).decisions
            for m in self.members
        )
        return np.stack(list(each), axis=1)


class LinearCommittee(PartitionVote):
    """Logistic regressions that predict as one matrix product.

    A part is too small to learn which words matter, so that comes from public word lists.
    """

    def __init__(
        self, name: str, labels: Sequence[str], words: Sequence[str], arrays: Arrays
    ) -> None:
        self.name, self.labels, self.words, self.arrays = name, tuple(labels), list(words), arrays
        self._index = {word: i for i, word in enumerate(words)}
        layout = arrays["weights"], arrays["columns"], arrays["starts"]
        self._weights = sparse.csr_array(layout, (len(words), arrays["bias"].size))
        self._weights.check_format(full_check=True)

    @classmethod
    def fitted(cls, problem: Problem, count: int, progress: Progress) -> LinearCommittee:
        from textarmor.training.classical import logistic  # slow to import

        classes = len(problem.classes)
        words = sorted({word for text in problem.texts for word in split(text)})
        if not words:
            raise InputError("The training texts hold no words.")
        index, bias = {w: i for i, w in enumerate(words)}, np.full((count, classes), -1e3)
        entries: list[Any] = [np.zeros((3, 0), int)]
        for number, part in enumerate(parts_of(problem, count, progress)):
            if isinstance(part, int) or not (
                own := sorted({w for t in part.texts for w in split(t)})
            ):
                bias[number, part if isinstance(part, int) else 0] = 0
                continue
            features = _features(part.texts, {word: i for i, word in enumerate(own)})
            weights, bias[number] = logistic(features, part.targets, classes, tolerance=1e-4)
            rows, columns = weights.nonzero()
            places = np.array([index[word] for word in own])[rows]
            entries.append((weights[rows, columns], places, number * classes + columns))
        values, places, columns = map(np.concatenate, zip(*entries, strict=True))
        table = sparse.csr_array(
            (values.astype(np.float32), (places, columns)), (len(words), bias.size)
        )
        arrays = {
            "weights": table.data,
            "columns": table.indices,
            "starts": table.indptr,
            "bias": bias,
        }
        return cls("logreg", problem.classes, words, arrays)

    def ballots(self, texts: Sequence[str]) -> Ints:
        scores = (_features(texts, self._index) @ self._weights).toarray()
        ballots: Ints = (
            scores.reshape(len(texts), -1, len(self.labels)) + self.arrays["bias"]
        ).argmax(axis=2)
        return ballots


@lru_cache(maxsize=500_000)
def _weight(word: str) -> float:
    """Its rarity in English: up to doubled for an adjective or adverb, and halved for a name."""
    from textarmor.text.thesaurus import readings  # slow to import

    rank = english.frequency_ranks().get(word)
    if rank is None:
        return math.log(1 + _RAREST / 20) / 2
    uses = [(reading.pos in ("ADJ", "ADV"), reading.entry.uses + 0.5) for reading in readings(word)]
    describing = sum(count for describes, count in uses if describes) / sum(
        [n for _, n in uses] or [1]
    )
    return math.log(1 + min(rank, _RAREST) / 20) * (1 + describing)


def _features(texts: Sequence[str], index: dict[str, int]) -> sparse.csr_array:
    """Which words a text holds, by their rarity. The values depend on that text alone."""
    values, columns, starts = list[float](), list[int](), [0]
    for text in texts:
        rarity = {word: _weight(word) for word in sorted({*split(text)})}
        length = math.hypot(*rarity.values()) or 1
        columns += [index[word] for word in rarity if word in index]
        values += [weight / length for word, weight in rarity.items() if word in index]
        starts.append(len(columns))
    layout = np.array(values), np.array(columns, np.int32), np.array(starts, np.int32)
    return sparse.csr_array(layout, (len(texts), len(index)))
