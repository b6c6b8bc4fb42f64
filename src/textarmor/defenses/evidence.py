"""How often the training data holds each word, and which class the word speaks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.vocabulary import Vocabulary, most_common, word_counts
from textarmor.training.problem import Problem

_MOST_WORDS = 100_000
_MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Evidence:
    words: Sequence[str]
    counts: Ints
    leads: Floats
    """Of shape (words, classes): the log-odds for a class against its strongest rival."""

    @classmethod
    def of(cls, problem: Problem) -> Evidence:
        """A word that occurs once is left out, since it may itself be a typo."""
        counts = {word: n for word, n in word_counts(problem.texts).items() if n > 1}
        classes = len(problem.classes) if problem.task.unit == "text" else 2
        words = most_common(counts, min(_MOST_WORDS, _MOST_CELLS // classes)) or ["the"]
        members = sparse.eye_array(classes, format="csr")[problem.targets]
        held = (Vocabulary(words).counts(problem.texts).sign().T @ members).toarray()
        sizes = held.sum(axis=0) + 1
        logs = np.log(held / sizes + 1 / sizes.mean())
        second, first = np.sort(logs, axis=1)[:, -2:].T
        leads = logs - np.where(logs == first[:, None], second[:, None], first[:, None])
        return cls(words, np.array([counts.get(w, 0) for w in words]), leads.astype(np.float32))

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    def count(self, word: str) -> int:
        return int(self.counts[self.index[word]]) if word in self.index else 0

    def lead(self, word: str, label: int) -> float:
        return float(self.leads[self.index[word], label]) if word in self.index else 0.0
