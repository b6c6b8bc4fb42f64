"""A classifier's guard: members vote on the repaired text, and a doubtful answer goes to review."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.edits import Candidate, apply
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.hardening.guard import (
    PAPER_CONSENSUS,
    PAPER_RADIUS,
    Guard,
    GuardParts,
    NamedArrays,
    Repair,
    Thresholds,
    likeliest,
    lower_quantile,
    top_margins,
)
from textarmor.tasks.model import Differentiable

_CUT_OFF_SHARE = 0.1  # of the false alarms, which may be added for texts that are too long
_SPECIAL_TOKENS = 4  # the most that a tokenizer adds to a text
_MOST_SUSPICION = 1e3


class Votes(NamedTuple):
    """What the members together say of each text."""

    logits: Floats
    """Their mean."""
    consensus: Floats
    """The share of the members that agree with the decision."""
    radius: Floats
    """The estimated distance to the nearest other class: its margin over its gradient's length."""

    @property
    def decisions(self) -> Ints:
        decisions: Ints = self.logits.argmax(axis=1)
        return decisions


class Inspection(NamedTuple):
    """What the guard found in each text."""

    votes: Votes
    safety: Floats
    """The radius, discounted for dissent and ambiguous repairs. Below the threshold is review."""
    repair_weights: Floats
    changed: Masks
    """Texts that the model read in another form than they came in."""
    unreadable: Masks
    """Texts that go to review at any threshold: unchecked, cut off, or without a known word."""


class _Wrapper(Classifier):
    """A classifier that adds verdicts to the answers of a bare one, and hides no gradient."""

    guarded = True

    def __init__(self, bare: Classifier) -> None:
        self.bare = bare
        self.name = bare.name
        self.labels = bare.labels

    def unwrap(self) -> Classifier:
        return self.bare

    def white_box(self) -> Differentiable | None:
        return self.bare.white_box()

    def visible(self, text: str) -> tuple[int, int]:
        return self.bare.visible(text)


class GuardedModel(_Wrapper, Guard):
    """A classifier behind DUAL-ARMOR's guard. docs/harden.md lists its steps."""

    takes_threshold = False

    def __init__(self, bare: Classifier, parts: GuardParts, thresholds: Thresholds) -> None:
        super().__init__(bare)
        self.sanitiser = parts.sanitiser
        self.members = parts.make_members()
        self.review_thresholds = thresholds
        self._has_known_word = parts.has_known_word

    @property
    def arrays(self) -> NamedArrays:
        return {**self.sanitiser.arrays, **self.members.arrays}

    def calibrate(self, texts: Sequence[str], false_alarms: float, *, paper: bool) -> None:
        inspection = self.inspect(texts, simplify_all=True)
        self._update_thresholds(
            clean_safeties=np.sort(inspection.safety).tolist(),
            clean_repairs=np.sort(inspection.repair_weights).tolist(),
        )
        self._update_thresholds(alarm=-lower_quantile(-self._rarity(inspection), false_alarms))
        if paper:
            self._update_thresholds(radius=PAPER_RADIUS, consensus=PAPER_CONSENSUS)
        else:
            self._update_thresholds(
                radius=lower_quantile(inspection.safety, false_alarms),
                whole=len(self._cut_off(texts)) < _CUT_OFF_SHARE * false_alarms * len(texts),
            )

    def _update_thresholds(self, **values: object) -> None:
        self.review_thresholds = self.review_thresholds.model_copy(update=values)

    def repairs(self, text: str) -> Candidate:
        return likeliest(self.sanitiser.repairs(text))

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        inspection = self.inspect(texts, draft)
        predictions = Predictions.of(softmax(inspection.votes.logits, axis=1))
        in_review = inspection.unreadable | (inspection.safety < self.review_thresholds.radius)
        if self.review_thresholds.fallback is not None:
            predictions.decisions[in_review] = self.review_thresholds.fallback
        verdicts = np.select([in_review, inspection.changed], [REVIEW, REPAIRED], ACCEPT)
        return replace(predictions, verdicts=verdicts, suspicion=self._suspicion(inspection))

    def _suspicion(self, inspection: Inspection) -> Floats:
        """How far each safety is below the threshold, as a share of it. Above 0 is review."""
        threshold = self.review_thresholds.radius
        shortfall = (threshold - inspection.safety) / (abs(threshold) or 1)
        suspicion: Floats = np.clip(shortfall, -_MOST_SUSPICION, _MOST_SUSPICION)
        suspicion[inspection.unreadable] = np.maximum(suspicion[inspection.unreadable], 1)
        return suspicion

    def inspect(
        self, texts: Sequence[str], draft: bool = False, *, simplify_all: bool = False
    ) -> Inspection:
        """Repair the texts, let the members vote, and rate how safe each answer is.

        Only an unsafe text is also tried in simpler words. Calibration has no threshold yet, so
        it asks to `simplify_all`.
        """
        checked = [self.sanitiser.check(text) for text in texts]
        repairs = [text_repairs or [] for text_repairs in checked]
        repaired = list(map(_repaired, texts, repairs, strict=True))
        unreadable = np.array([text_repairs is None for text_repairs in checked], bool)
        unreadable |= np.array([not self._has_known_word(text) for text in repaired], bool)
        ambiguous = np.array([_count_ambiguous(text_repairs) for text_repairs in repairs])

        votes = self.vote(repaired, draft)
        safety = self._worst_safety(texts, repairs, np.flatnonzero(ambiguous), votes, draft)
        safety /= 1 + ambiguous
        weights = np.array([self.sanitiser.weight(text_repairs) for text_repairs in repairs], float)
        changed = np.array([bool(text_repairs) for text_repairs in repairs])
        inspection = Inspection(votes, safety, weights, changed, unreadable)

        unsafe = (safety < self.review_thresholds.radius) | simplify_all
        retried = np.flatnonzero(unsafe & (ambiguous == 0) & ~unreadable)
        self._retry_simplified(repaired, retried, inspection, draft)
        if self.review_thresholds.whole:
            unreadable[self._cut_off(repaired)] = True
        safety[unreadable] = min(self.review_thresholds.radius, 0) - 1
        return inspection

    def vote(self, texts: Sequence[str], draft: bool = False) -> Votes:
        """The members' votes on the texts as they are."""
        member_logits = self.members.logits(texts, draft)
        logits = member_logits.mean(axis=0)
        decisions = logits.argmax(axis=1)
        consensus = (member_logits.argmax(axis=2) == decisions).mean(axis=0)
        margins = logits.max(axis=1, keepdims=True) - logits
        margins[np.arange(len(texts)), decisions] = np.inf
        norms = self.members.gradient_norms(texts, decisions, margins, draft)
        radius = (margins / np.maximum(norms, 1e-9)).min(axis=1)
        return Votes(logits, consensus, radius)

    def _safety(self, votes: Votes) -> Floats:
        if self.review_thresholds.consensus:  # the paper's rule, in which each test stands alone
            return np.where(votes.consensus < self.review_thresholds.consensus, 0, votes.radius)
        return votes.radius * votes.consensus

    def _worst_safety(
        self,
        texts: Sequence[str],
        repairs: Sequence[Sequence[Repair]],
        ambiguous_rows: Ints,
        votes: Votes,
        draft: bool,
    ) -> Floats:
        """The safety of each text's worst reading, which is negative if that changes the answer.

        A typo can be chosen so that its likeliest repair is wrong.
        """
        safety = self._safety(votes)
        decisions = votes.decisions
        readings = {}
        for row in ambiguous_rows.tolist():
            if edits := self.sanitiser.worst_reading(repairs[row], decisions[row]):
                readings[row] = apply(texts[row], edits)
        if readings:
            rows = list(readings)
            worst = self.vote(list(readings.values()), draft)
            signs = np.where(worst.decisions == decisions[rows], 1, -1)
            safety[rows] = np.minimum(safety[rows], signs * abs(self._safety(worst)))
        return safety

    def _retry_simplified(
        self, texts: Sequence[str], rows: Ints, inspection: Inspection, draft: bool
    ) -> None:
        """Read these rows in commoner words, and update the inspection where that is safer."""
        simplified = {row: self.sanitiser.simplified(texts[row]) for row in rows.tolist()}
        different = [row for row, text in simplified.items() if text != texts[row]]
        if not different:
            return
        votes = self.vote([simplified[row] for row in different], draft)
        safety = self._safety(votes)
        safer = safety > inspection.safety[different]
        improved = np.array(different)[safer]
        inspection.safety[improved] = safety[safer]
        inspection.changed[improved] = True
        for old_values, new_values in zip(inspection.votes, votes, strict=True):
            old_values[improved] = new_values[safer]

    def _cut_off(self, texts: Sequence[str]) -> list[int]:
        """The indices of the texts that are past the model's length limit."""
        limit = self.bare.encoder.tokenizer.max_tokens if self.bare.encoder else None
        # An ASCII character is at most one token, so a short text need not be tokenized.
        safe_length = (limit or np.inf) - _SPECIAL_TOKENS
        return [
            i
            for i, text in enumerate(texts)
            if (len(text) > safe_length or not text.isascii()) and self.cuts_off(text)
        ]

    def detection_scores(self, texts: Sequence[str]) -> Floats:
        """How unlike the calibration texts each one is."""
        return self._rarity(self.inspect(texts))

    def unguarded_confidence(self, texts: Sequence[str]) -> Floats:
        """The bare model's confidence in its answers."""
        return self.bare.predict(texts).confidence

    def consensus_and_radius(self, texts: Sequence[str]) -> Floats:
        """Of shape (texts, 2), for the texts as they are."""
        votes = self.vote(texts)
        return np.column_stack([votes.consensus, votes.radius])

    def _rarity(self, inspection: Inspection) -> Floats:
        """How rare among clean texts so low a safety and so much repair are, by Fisher's method."""
        safeties = self.review_thresholds.clean_safeties
        weights = self.review_thresholds.clean_repairs
        as_unsafe = np.searchsorted(safeties, inspection.safety, side="right")
        as_repaired = len(weights) - np.searchsorted(weights, inspection.repair_weights)
        scores: Floats = -np.log((as_unsafe + 1) * (as_repaired + 1) / (len(weights) + 1) ** 2)
        return scores


def _repaired(text: str, repairs: Sequence[Repair]) -> str:
    return apply(text, likeliest(repairs)) if repairs else text


def _count_ambiguous(repairs: Sequence[Repair]) -> int:
    return sum(len(repair.readings) > 1 for repair in repairs)


class ConfidenceGate(_Wrapper):
    """The guard's control: a plain model that sends its least confident answers to review."""

    def __init__(self, bare: Classifier, texts: Sequence[str], review_rate: float) -> None:
        super().__init__(bare)
        self._least_margin = lower_quantile(top_margins(bare.predict(texts).scores), review_rate)

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        predictions = self.bare.predict(texts, draft=draft)
        shortfall = self._least_margin - top_margins(predictions.scores)
        suspicion = np.clip(shortfall, -_MOST_SUSPICION, _MOST_SUSPICION)
        verdicts = np.where(suspicion > 0, REVIEW, ACCEPT)
        return replace(predictions, verdicts=verdicts, suspicion=suspicion)
