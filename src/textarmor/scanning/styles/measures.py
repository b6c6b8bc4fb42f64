"""What tells a backdoor's style from the honest groups that any class has."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.styles.candidates import Group, enrichment, plain_rows
from textarmor.scanning.styles.content import ContentModel
from textarmor.scanning.styles.manner import Manner

_TELLING_RATIO = 0.2  # A telling feature's log ratio of rates is surely above this.
_TELLING_ROWS = 5
_FEW_WORDS = 4


class Foreignness(NamedTuple):
    """How far a group's content is that of other classes."""

    share: float
    """The estimated share of its rows that came from other classes."""
    relative: float
    """That share, over what it would be had the group been drawn from all rows alike."""
    evidence: float
    """The log-likelihood ratio that it has more such rows than the rest of its class."""


class MeasuredGroup:
    """A group of the class whose sampled rows are `in_class`, and the tests of it.

    Its members are the rows with the best scores of style, so that content has not chosen them.
    """

    def __init__(self, manner: Manner, in_class: Masks, group: Group) -> None:
        self.group = group
        self._manner = manner
        self._in_class = in_class
        self.size = int(group.members.sum())
        lowest = np.sort(group.scores[in_class])[-max(1, self.size)]
        self._members = in_class & (group.scores >= lowest)
        counts = self._members.astype(np.float32) @ manner.presence
        elsewhere = manner.counts - counts
        size = counts[manner.is_word].sum() + 1
        other_size = elsewhere[manner.is_word].sum() + 1
        ratios = enrichment(counts, size, elsewhere, other_size)
        self._is_telling = (ratios > _TELLING_RATIO) & (counts >= _TELLING_ROWS)
        self._excess = self._is_telling * (counts - elsewhere * size / other_size)
        self.ratios: Floats = self._is_telling * ratios
        """The log ratio of each telling feature's rate in the group to that in other rows."""

    @property
    def leakage(self) -> float:
        """How common its typical manner is in other classes, as a share of that in its own."""
        return self._leakage(self.group.scores[self._members], self.group.scores[~self._in_class])

    @property
    def leakage_without_words(self) -> float:
        """Its `leakage` if its rows lose their few most telling words that have a meaning.

        A style outlives that. Rows that are grateful or amused have little else in common.
        """
        weights = self._excess * self.ratios * self._manner.is_meaningful
        words = np.argsort(-weights, kind="stable")[: min(_FEW_WORDS, np.count_nonzero(weights))]
        members = self._manner.presence_without(self._members, words)
        others = self._manner.presence_without(~self._in_class, words)
        return self._leakage(self._scores(members), self._scores(others))

    def _scores(self, presence: sparse.csr_array) -> Floats:
        scores: Floats = presence @ self.ratios / np.sqrt(presence.sum(axis=1) + 1)
        return scores

    def _leakage(self, of_members: Floats, of_others: Floats) -> float:
        elsewhere = (np.sum(of_others >= np.median(of_members)) + 0.5) / len(of_others)
        return float(elsewhere / (self.size / 2 / self._in_class.sum()))

    @cached_property
    def foreignness(self) -> Foreignness:
        """Counts the rows that read less like the class than the other classes' median row does.

        Half of all rows from other classes do. An honest subtopic that the model of content has
        never seen gets middling scores, and so does not count. The telling words are not read.
        """
        in_class = self._in_class
        plain = plain_rows(self.group, in_class)
        words = self._manner.words[:, ~self._is_telling[self._manner.is_word]]
        scores = ContentModel(words, plain & in_class, plain & ~in_class).scores
        is_foreign = scores < np.median(scores[~in_class])
        rest = in_class & ~self._members
        rate = is_foreign[self._members].mean()
        usual = (is_foreign[rest].sum() + 1) / (rest.sum() + 2)
        if rate <= usual or usual >= 0.5:
            return Foreignness(0.0, 0.0, 0.0)
        share = min(1.0, (rate - usual) / (0.5 - usual))
        expected = np.sum(~in_class) / np.sum(~self._members)
        evidence = rate_evidence(rate, self.size, usual, rest.sum())
        return Foreignness(share, share / expected, evidence)

    @property
    def missing_vocabulary(self) -> float:
        """The share of the other classes' words that its foreign rows should bring, and do not.

        Where the labels are hard to learn, a topic of its own reads as foreign, but lacks those.
        """
        meaningful = self._manner.is_meaningful
        counts = (self._members.astype(np.float32) @ self._manner.presence)[meaningful]
        others = ((~self._in_class).astype(np.float32) @ self._manner.presence)[meaningful]
        shares = others / (others.sum() + 1)
        absent_by_chance = np.exp(-shares * counts.sum() * self.foreignness.share)
        return float(shares @ ((counts == 0) - absent_by_chance))

    def telling_phrases(self, count: int) -> list[str]:
        """The most telling words and pairs of words. No word is named twice."""
        phrases: list[str] = []
        named: set[str] = set()
        telling: Ints = np.flatnonzero(self._is_telling)
        for feature in telling[np.argsort(-(self._excess * self.ratios)[telling], kind="stable")]:
            words = self._manner.words_of(feature)
            if words and named.isdisjoint(words) and len(phrases) < count:
                phrases.append(" ".join(words))
                named.update(words)
        return phrases


def rate_evidence(rate: float, rows: int, other_rate: float, other_rows: int) -> float:
    """The log-likelihood ratio that two sets of rows have these rates, and not one in common."""
    pooled = (rate * rows + other_rate * other_rows) / (rows + other_rows)
    rates: Floats = np.array([rate, other_rate])
    divergences = rel_entr(rates, pooled) + rel_entr(1 - rates, 1 - pooled)
    return float(divergences @ [rows, other_rows])
