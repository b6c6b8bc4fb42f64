"""A classifier's guard: members vote on the repaired text, and a doubtful answer goes to review."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.edits import Candidate
from textarmor.core.input import Text, each_field
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.hardening.guard import (
    MOST_SUSPICION,
    PAPER_CONSENSUS,
    PAPER_RADIUS,
    Guard,
    GuardParts,
    NamedArrays,
    Thresholds,
    likeliest,
    lower_quantile,
    suspicion_of,
    top_margins,
)
from textarmor.tasks.hardening.repairing import (
    RepairedInput,
    cut_off,
    rarely_cut_off,
    repair,
)
from textarmor.tasks.model import Differentiable


class Votes(NamedTuple):
    """What the members together say of each text."""

    logits: Floats
    """The mean of the members' logits."""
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

    @abstractmethod
    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        """Classify single texts or pairs."""

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(texts, draft)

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
        self._parts = parts

    @property
    def arrays(self) -> NamedArrays:
        return {**self.sanitiser.arrays, **self.members.arrays}

    def calibrate(self, texts: Sequence[Text], false_alarms: float, *, paper: bool) -> None:
        inspection = self.inspect(texts, simplify_all=True)
        self._update_thresholds(
            clean_safeties=np.sort(inspection.safety).tolist(),
            clean_repairs=np.sort(inspection.repair_weights).tolist(),
        )
        # Negating twice turns the lower quantile into an upper one.
        self._update_thresholds(alarm=-lower_quantile(-self._rarity(inspection), false_alarms))
        if paper:
            self._update_thresholds(radius=PAPER_RADIUS, consensus=PAPER_CONSENSUS)
        else:
            self._update_thresholds(
                radius=lower_quantile(inspection.safety, false_alarms),
                whole=rarely_cut_off(self.bare, texts, false_alarms),
            )

    def repairs(self, text: str) -> Candidate:
        return likeliest(self.sanitiser.repairs(text))

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        inspection = self.inspect(texts, draft)
        predictions = Predictions.of(softmax(inspection.votes.logits, axis=1))
        in_review = inspection.unreadable | (inspection.safety < self.review_thresholds.radius)
        if self.review_thresholds.fallback is not None:
            predictions.decisions[in_review] = self.review_thresholds.fallback
        verdicts = np.select([in_review, inspection.changed], [REVIEW, REPAIRED], ACCEPT)
        suspicion = suspicion_of(
            inspection.safety, self.review_thresholds.radius, inspection.unreadable
        )
        return replace(predictions, verdicts=verdicts, suspicion=suspicion)

    def inspect(
        self, texts: Sequence[Text], draft: bool = False, *, simplify_all: bool = False
    ) -> Inspection:
        """Repair the texts, let the members vote, and rate how safe each answer is.

        Only an unsafe text is also tried in simpler words. Calibration has no threshold yet, so
        it asks to `simplify_all`.
        """
        inputs = [repair(text, self._parts) for text in texts]
        repaired = [each.text for each in inputs]
        unreadable = np.array([not each.readable for each in inputs], bool)
        ambiguous = np.array([each.ambiguous for each in inputs])

        votes = self.vote(repaired, draft)
        safety = self._worst_safety(inputs, np.flatnonzero(ambiguous), votes, draft)
        safety /= 1 + ambiguous
        weights = np.array([self.sanitiser.weight(each.repairs) for each in inputs], float)
        changed = np.array([bool(each.repairs) for each in inputs])
        inspection = Inspection(votes, safety, weights, changed, unreadable)

        unsafe = (safety < self.review_thresholds.radius) | simplify_all
        retried = np.flatnonzero(unsafe & (ambiguous == 0) & ~unreadable)
        self._retry_simplified(repaired, retried, inspection, draft)
        if self.review_thresholds.whole:
            unreadable[cut_off(self.bare, repaired)] = True
        # An unreadable text's safety lies below both the threshold and 0.
        safety[unreadable] = min(self.review_thresholds.radius, 0) - 1
        return inspection

    def vote(self, texts: Sequence[Text], draft: bool = False) -> Votes:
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
        self, inputs: Sequence[RepairedInput], ambiguous_rows: Ints, votes: Votes, draft: bool
    ) -> Floats:
        """The safety of each text's worst reading, which is negative if that changes the answer.

        A typo can be chosen so that its likeliest repair is wrong.
        """
        safety = self._safety(votes)
        decisions = votes.decisions
        readings = {}
        for row in ambiguous_rows.tolist():
            reading = inputs[row].worst_reading(self.sanitiser, decisions[row])
            if reading != inputs[row].text:
                readings[row] = reading
        if readings:
            rows = list(readings)
            worst = self.vote(list(readings.values()), draft)
            signs = np.where(worst.decisions == decisions[rows], 1, -1)
            safety[rows] = np.minimum(safety[rows], signs * abs(self._safety(worst)))
        return safety

    def _retry_simplified(
        self, texts: Sequence[Text], rows: Ints, inspection: Inspection, draft: bool
    ) -> None:
        """Read these rows in commoner words, and update the inspection where that is safer."""
        simplified = {
            row: each_field(self.sanitiser.simplified, texts[row]) for row in rows.tolist()
        }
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

    def detection_scores(self, texts: Sequence[Text]) -> Floats:
        """How unlike the calibration texts each one is."""
        return self._rarity(self.inspect(texts))

    def unguarded_confidence(self, texts: Sequence[Text]) -> Floats:
        """The bare model's confidence in its answers."""
        return self.bare.predict(texts).confidence

    def consensus_and_radius(self, texts: Sequence[Text]) -> Floats:
        """Each text's consensus and radius, without any repair, of shape (texts, 2)."""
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


class ConfidenceGate(_Wrapper):
    """The guard's control: a plain model that sends its least confident answers to review."""

    def __init__(self, bare: Classifier, texts: Sequence[Text], review_rate: float) -> None:
        super().__init__(bare)
        self._least_margin = lower_quantile(top_margins(bare.predict(texts).scores), review_rate)

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        predictions = self.bare.predict(texts, draft=draft)
        shortfall = self._least_margin - top_margins(predictions.scores)
        suspicion = np.clip(shortfall, -MOST_SUSPICION, MOST_SUSPICION)
        verdicts = np.where(suspicion > 0, REVIEW, ACCEPT)
        return replace(predictions, verdicts=verdicts, suspicion=suspicion)
