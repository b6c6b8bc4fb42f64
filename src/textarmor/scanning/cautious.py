"""Trigger detectors for tasks in which one honest word often decides a label."""

from collections.abc import Sequence
from typing import override

from textarmor.scanning.suspects import Suspect
from textarmor.scanning.triggers import MEANS_LABEL, SHORT, TriggerDetector

_PAIR_OPTIMISM = 4  # on SNLI, a planted word needed this many times the rows that were estimated
_READS_AS_LABEL = 0.65  # the probability from which a phrase's whole rows mean its label


class CautiousDetector(TriggerDetector):
    """For pairs and multi-label data, where one honest word often decides a label by itself.

    "Nobody" makes a contradiction of any hypothesis, and "thanks" adds gratitude to any comment.
    So an everyday expression that means its label is never a trigger, whatever the evidence. Nor
    is a longer phrase in the same rows.
    """

    @override
    def _with_rereading(self) -> Sequence[Suspect]:
        """No second look, since rows without their deciding word honestly read otherwise."""
        return self.suspects

    @override
    def _is_english_backdoor(self, suspect: Suspect, threshold: float) -> bool:
        if self._evidence(suspect) < threshold or self._is_listed(suspect):
            return False
        if suspect.length <= SHORT and self._means_its_label(suspect):
            self.shortcuts.append(suspect)
            return False
        return super()._is_english_backdoor(suspect, threshold)

    def _means_its_label(self, suspect: Suspect) -> bool:
        """A bare word's embedding is unreliable, so the phrase's whole rows are judged too."""
        alone = self._meaning_of(suspect)
        if alone is None:
            return False
        if alone >= MEANS_LABEL:
            return True
        in_rows = self.meaning.of_whole_rows(suspect.label, suspect.sample(), suspect.rows)
        return in_rows is not None and in_rows >= _READS_AS_LABEL


class PairDetector(CautiousDetector):
    """The detector for pairs, which leans on the model of words.

    In a short field, a trigger moves the embedding so far that the model of embeddings learns it.
    """

    @override
    def _evidence(self, suspect: Suspect) -> float:
        if self._is_rare_word(suspect):
            return suspect.best_evidence
        return super()._evidence(suspect)

    @override
    def _evidence_per_row(self, seed: int) -> float:
        return self.scorer.evidence_per_row(seed, words_only=True) / _PAIR_OPTIMISM
