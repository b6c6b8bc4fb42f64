"""How often the training data holds each word, and which class the word speaks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.vocabulary import Vocabulary, most_common, word_counts
from textarmor.tasks.hardening.hardening import Hardening, hardening_of
from textarmor.training.problem import Problem

_MOST_WORDS = 100_000
_MOST_CELLS = 5_000_000  # words times classes


@dataclass(frozen=True)
class WordStatistics:
    """The words of the training data, in lower case."""

    words: Sequence[str]
    counts: Ints
    log_odds: Floats
    """Each word's log-odds for each class against its strongest rival, as (words, classes)."""

    @classmethod
    def of(cls, problem: Problem) -> WordStatistics:
        """Count the words. One that occurs once is left out, since it may itself be a typo."""
        hardening = hardening_of(problem.task)
        membership = hardening.membership(problem.examples, problem.classes)
        all_counts = word_counts(problem.all_texts)
        counts = {word: count for word, count in all_counts.items() if count > 1}
        most_words = min(_MOST_WORDS, _MOST_CELLS // membership.shape[1])
        words = most_common(counts, most_words) or ["the"]  # the table must not be empty
        presence = Vocabulary(words).counts(problem.texts).sign()
        log_odds = _log_odds((presence.T @ membership).toarray(), hardening)
        return cls(words, np.array([counts.get(word, 0) for word in words]), log_odds)

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's position."""
        return {word: i for i, word in enumerate(self.words)}

    def count(self, word: str) -> int:
        """How often the training data holds the word."""
        return int(self.counts[self.index[word]]) if word in self.index else 0

    def support(self, word: str, label: int) -> float:
        """The word's log-odds for a class. An unknown word has 0."""
        return float(self.log_odds[self.index[word], label]) if word in self.index else 0.0


def _log_odds(text_counts: Floats, hardening: Hardening) -> Floats:
    """Smoothed log-odds, from the number of texts of each class that hold each word."""
    totals = text_counts.sum(axis=0) + 1
    log_shares = np.log(text_counts / totals + 1 / totals.mean())
    log_odds: Floats = (log_shares - hardening.rival_shares(log_shares)).astype(np.float32)
    return log_odds
