"""Sharing out the clean texts that may go to review, among the default guard's reasons."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from textarmor.core.arrays import Floats, Masks
from textarmor.defenses.filler import FittedEvidence
from textarmor.tasks.hardening.correcting import Inspection, ReviewRules
from textarmor.tasks.model import Answer

_RISK = 0.1  # the chance that the true review rate is above the ceiling
_ENOUGH_RECALL = 0.95  # the filler defence spends no reviews on catching more of its class
_CERTAIN = 0.999  # the share of the other training rows that score below a certain one


def allowed_reviews(texts: int, false_alarms: float) -> int:
    """The most reviews among so many texts that still show the rate to be under the ceiling."""
    are_evidence = bdtr(np.arange(texts), texts, false_alarms) <= _RISK
    return max(int(are_evidence.sum()) - 1, 0)


class _Allowance:
    """The reviews that are left. A text that has two reasons is paid for once."""

    def __init__(self, texts: int, false_alarms: float) -> None:
        self._most = allowed_reviews(texts, false_alarms)
        self._reviewed: Masks = np.zeros(texts, bool)

    def take_all(self, flagged: Masks) -> bool:
        """Send these texts to review, if there is room for them all."""
        together = self._reviewed | flagged
        fits = int(together.sum()) <= self._most
        if fits:
            self._reviewed = together
        return fits

    def take_above(self, scores: Floats, floor: float) -> float:
        """The lowest threshold, from `floor` up, for which the texts above it have room."""
        left = self._most - int(self._reviewed.sum())
        highest_first = np.sort(scores[~self._reviewed])[::-1]
        threshold = float(highest_first[left:].max(initial=floor))
        self._reviewed |= scores > threshold
        return threshold


def calibrated[A: Answer](
    rules: ReviewRules,
    clean: Sequence[Inspection[A]],
    false_alarms: float,
    filler: FittedEvidence | None,
) -> ReviewRules:
    """The strictest rules under which the clean texts stay within `false_alarms`.

    Each reason in turn takes the reviews that it needs, from those that are left.
    """
    allowance = _Allowance(len(clean), false_alarms)
    values: dict[str, object] = {}
    dissent = np.array([each.dissent for each in clean])
    values["least_odds"] = allowance.take_above(dissent, rules.least_odds)
    values["legible"] = allowance.take_all(np.array([each.illegible for each in clean]))
    values["whole"] = allowance.take_all(np.array([each.cut_off for each in clean]))
    if filler:
        scores = np.array([each.filler_score or 0.0 for each in clean])
        enough = float(np.quantile(filler.class_scores, 1 - _ENOUGH_RECALL))
        certain = float(np.quantile(filler.other_scores, _CERTAIN, method="higher"))
        # Where the classes lie far apart, halfway between them leaves room on both sides.
        floor = min(enough, (enough + certain) / 2)
        alarm = allowance.take_above(scores, floor)
        values["filler_alarm"] = alarm
        values["filler_certain"] = max(alarm, certain)
    return rules.model_copy(update=values)
