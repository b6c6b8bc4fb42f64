"""A certificate against poisoning (Levine and Feizi 2021): a vote among models of disjoint rows."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Example
from textarmor.core.input import Text
from textarmor.core.progress import Progress
from textarmor.models.certifiable import Certifiable, Certificate, Prover, certificates
from textarmor.models.manifest import Saveable
from textarmor.models.trained import TrainedClassifier
from textarmor.tasks.classification.model import Predictions
from textarmor.training.problem import Problem

_TEXTS_AT_ONCE = 2048


class PartitionVote(TrainedClassifier, Certifiable, Saveable):
    """Each partition's model casts a ballot. The most ballots win, and a tie goes to the first."""

    @abstractmethod
    def ballots(self, texts: Sequence[Text]) -> Ints:
        """The class that each member votes for, of shape (texts, partitions)."""

    def counts(self, texts: Sequence[Text]) -> Ints:
        """The ballots for each class, of shape (texts, classes)."""
        counts = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            ballots = self.ballots(texts[start : start + _TEXTS_AT_ONCE])
            counts += [np.bincount(row, minlength=len(self.labels)) for row in ballots]
        return np.array(counts)

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        counts = self.counts(texts)
        return Predictions.of(counts / counts.sum(axis=1, keepdims=True), counts.argmax(axis=1))

    def prover(self, threat: str) -> Prover | None:
        return _PartitionProver(self) if threat == "poison" else None


class _PartitionProver(Prover):
    method = "partitions"
    batch_rows = _TEXTS_AT_ONCE
    model: PartitionVote

    def prove(self, texts: Sequence[Text]) -> list[Certificate]:
        counts = self.model.counts(texts)
        return certificates(counts.argmax(axis=1), poison_radii(counts))


def poison_radii(counts: Ints) -> Ints:
    """How many poisoned training rows each text's vote withstands.

    One row moves at most one ballot from the winner to a rival, which narrows their gap by 2.
    """
    winners = counts.argmax(axis=1)[:, None]
    classes = np.arange(counts.shape[1])
    wins_ties = classes < winners
    # A rival that would win a tie counts one ballot more. The -1 rules out the winner itself.
    rivals = np.where(classes == winners, -1, counts + wins_ties)
    radii: Ints = (counts.max(axis=1) - rivals.max(axis=1)) // 2
    return radii


def partitions_of(problem: Problem, count: int, progress: Progress) -> Iterator[Problem]:
    """Disjoint parts by a hash of the input. No part depends on the order or numbers of rows."""
    parts: list[list[Example]] = [[] for _ in range(count)]
    for example in sorted(problem.examples, key=lambda each: (each.input, str(each.label))):
        digest = hashlib.sha256(_content(example.input.edited())).digest()
        parts[int.from_bytes(digest[:8]) % count].append(example._replace(row=0))
    for done, examples in enumerate(parts):
        progress("parts", done, count)
        yield replace(problem, examples=examples)


def _content(text: Text) -> bytes:
    return (text if isinstance(text, str) else json.dumps(text)).encode()


def fixed_ballot(part: Problem) -> int | None:
    """The class that a part always votes for, if it has too few classes to train a model on."""
    if len(np.unique(part.targets)) > 1:
        return None
    return int(part.targets.max(initial=0))
