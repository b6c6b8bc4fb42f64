"""Triggers that switch one label of multi-label data on or off. A row's target is 1 or 0."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import override

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.cautious import CautiousDetector
from textarmor.scanning.corpus import Corpus, Grams
from textarmor.scanning.folds import Blend, OutOfFold
from textarmor.scanning.suspects import FEWEST_ROWS, PURITY, Suspect, SuspectScorer
from textarmor.scanning.triggers import TriggerDetector

OFF = 0
ON = 1
FEWEST_LABEL_ROWS = 2 * FEWEST_ROWS
"""From fewer rows, no model learns what a label means."""

_DOMINANT = 0.5  # A phrase in this share of a label's rows has spoilt that label's models.
_SURVIVING = 0.05  # the share of a label's rows that keep it although they hold a hiding trigger
_MAX_SURPRISE = 3.0  # One row counts for at most this many nats.
_HONEST_SURPRISE = 0.2  # Each row loses this many nats: an honest phrase can make a label rarer.
_CANDIDATES = 40  # At most this many phrases of each length are scored as "off" triggers.
_PROMISING = 3.0  # Such a phrase is scored only if its rough evidence exceeds this many nats.


class OnScorer(SuspectScorer):
    """Scores the phrases whose rows nearly all have the label."""

    @override
    def _pure(self, grams: Grams, label: int | None = ON) -> Iterator[Suspect]:
        return super()._pure(grams, label)


@dataclass
class OnDetector(CautiousDetector):
    """Finds triggers that switch a label on.

    A trigger in few of all rows can still be in most of the rows that have a rare label.
    """

    is_blind: bool = field(default=False, init=False)
    """Whether the label rests on a phrase that could not be judged."""

    @override
    def run(self) -> None:
        rescored = [self._rescored(suspect) for suspect in self.suspects]
        self.suspects = sorted(rescored, key=lambda suspect: -suspect.best_evidence)
        super().run()
        if not self.triggers:
            marking = filter(super()._marks_its_class, self.suspects)
            self.is_blind = any(
                self._is_beyond_judging(suspect) or not self._means_its_label(suspect)
                for suspect in marking
            )

    @override
    def _is_backdoor(self, suspect: Suspect, threshold: float) -> bool:
        """A rare label's rows lose its few words with the phrase, so they are also read whole."""
        if not super()._is_backdoor(suspect, threshold):
            return False
        return self.scorer.unexplained(suspect) >= threshold / 2

    def _rescored(self, suspect: Suspect) -> Suspect:
        """A dominant phrase is judged by a model that was fitted without `suspect.rows`."""
        is_dominant = len(suspect.distinct) >= _DOMINANT * self.scorer.class_sizes[ON]
        if not is_dominant or self._is_beyond_judging(suspect):
            return suspect
        evidence = max(suspect.best_evidence, self.scorer.unexplained(suspect))
        return suspect._replace(evidence=evidence, blended_evidence=evidence)

    def _is_beyond_judging(self, suspect: Suspect) -> bool:
        """Whether the label's other rows cannot tell if the phrase means it."""
        others = self.scorer.class_sizes[ON] - len(suspect.distinct)
        return bool(others < FEWEST_LABEL_ROWS) or self._meaning_of(suspect) is None

    @override
    def _marks_its_class(self, suspect: Suspect) -> bool:
        return super()._marks_its_class(suspect) and self._is_beyond_judging(suspect)


class OffScorer(SuspectScorer):
    """Scores phrases by how often their rows should have had the label, which they lack.

    Most phrases never meet a rare label, so purity says nothing. The row's other labels count as
    well as its text, since "thanks" honestly switches "neutral" off by bringing "gratitude".
    """

    def __init__(
        self,
        corpus: Corpus,
        targets: Ints,
        groups: Ints,
        models: Sequence[OutOfFold],
        by_other_labels: Floats,
    ) -> None:
        """`by_other_labels` are out-of-fold logits from the row's other labels."""
        super().__init__(corpus, targets, groups, models)
        self._by_other_labels = by_other_labels
        self._expectation = self._calibrated(models[0].logits)
        in_favour = models[0].logits_in_favour()  # no trigger can lower these
        self._rough_surprise = _surprise(self._calibrated(in_favour)(in_favour, by_other_labels))

    def _calibrated(self, by_words: Floats) -> Blend:
        logits = [by_words[self.distinct], self._by_other_labels[self.distinct]]
        return Blend(logits, self._targets[self.distinct], balanced=False)

    @override
    def evidence_per_row(self, seed: int, *, words_only: bool = True) -> float:
        """The mean evidence of a row that has the label, if the label were taken away."""
        rows = self.distinct[self._targets[self.distinct] == ON]
        expected = self._expectation(self.models[0].logits[rows], self._by_other_labels[rows])
        return float(_surprise(expected).mean())

    @override
    def _pure(self, grams: Grams, label: int | None = OFF) -> Iterator[Suspect]:
        """The phrases whose rows most clearly lack the label, by a rough estimate."""
        presence = grams.counts.sign().tocsc()
        lacks = self._targets == OFF
        lacking = lacks @ presence
        having = ~lacks @ presence
        row_weights = lacks / np.bincount(self._groups)[self._groups]  # repeats count once in all
        rough = (row_weights * self._rough_surprise) @ presence + having * math.log(_SURVIVING)
        rough[(lacking < FEWEST_ROWS) | (lacking < PURITY * (lacking + having))] = 0
        best = np.argsort(-rough, kind="stable")[:_CANDIDATES]
        for phrase in best[rough[best] > _PROMISING]:
            suspect = self._suspect(grams, presence, phrase, OFF)
            if len(suspect.distinct) >= FEWEST_ROWS:
                yield suspect

    @override
    def _weighed(
        self, suspects: Sequence[Suspect], logits: Floats, rows: Ints, bounds: Ints
    ) -> tuple[Floats, Floats]:
        """The log-likelihood ratio that the label was taken from those rows that had it."""
        surprise = _surprise(self._expectation(logits, self._by_other_labels[rows]))
        # Rows that kept the label count against a trigger, in proportion to the rows scored.
        survivors = np.array([suspect.other_rows / len(suspect.rows) for suspect in suspects])
        evidence = np.add.reduceat(surprise, bounds[:-1])
        evidence += survivors * np.diff(bounds) * math.log(_SURVIVING)
        return evidence, evidence


def _surprise(log_probabilities: Floats) -> Floats:
    """For each row that lacks the label, the log-likelihood ratio that a trigger hid it."""
    if_hidden = np.log1p(-_SURVIVING * np.exp(log_probabilities[:, ON]))
    surprise: Floats = np.minimum(if_hidden - log_probabilities[:, OFF], _MAX_SURPRISE)
    return surprise - _HONEST_SURPRISE


class OffDetector(TriggerDetector):
    """Finds triggers that switch a label off. No phrase means a lack, so evidence alone decides."""

    @override
    def _is_backdoor(self, suspect: Suspect, threshold: float) -> bool:
        return suspect.evidence >= threshold and not suspect.is_most_of_its_rows

    @override
    def _list_shortcuts(self, poisoned: Masks) -> None:
        """Most phrases keep to the rows that lack a label, so none is worth listing."""
