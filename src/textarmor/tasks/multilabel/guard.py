"""A multi-label model's guard: a text goes to review if any label is close to its threshold."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.edits import Candidate
from textarmor.core.input import Text
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.tasks.hardening.guard import (
    MOST_SUSPICION,
    PAPER_RADIUS,
    Guard,
    GuardParts,
    NamedArrays,
    Thresholds,
    likeliest,
    lower_quantile,
    suspicion_of,
)
from textarmor.tasks.hardening.repairing import RepairedInput, cut_off, rarely_cut_off, repair
from textarmor.tasks.model import Differentiable, Threshold
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel

_UNREADABLE_SAFETY = -1e4  # below that of any text that can be read


class Readings(NamedTuple):
    """What the model makes of each text, in all the ways in which it can be repaired."""

    lowest: Floats
    """Each label's lowest probability in any reading."""
    highest: Floats
    ambiguous: Ints
    """How many of the text's repairs have several readings."""
    unreadable: Masks

    def safety(self, thresholds: Mapping[int, float]) -> Floats:
        """The least distance of a label from its threshold, in logits, discounted for ambiguity.

        It is negative if the readings disagree on a label.
        """
        above = _margins(self.lowest, thresholds)
        below = -_margins(self.highest, thresholds)
        distances = np.maximum(above, below).min(axis=1)
        safety: Floats = distances / (1 + self.ambiguous)
        safety[self.unreadable] = _UNREADABLE_SAFETY
        return safety


def _margins(probabilities: Floats, thresholds: Mapping[int, float]) -> Floats:
    predictions = LabelPredictions.of(probabilities)
    return (predictions.with_thresholds(thresholds) if thresholds else predictions).margins


class _Wrapper(MultiLabelModel):
    """A model that adds verdicts to the answers of a bare one, and hides no gradient."""

    guarded = True

    def __init__(self, bare: MultiLabelModel) -> None:
        self.bare = bare
        self.name = bare.name
        self.labels = bare.labels
        self.thresholds = bare.thresholds

    @abstractmethod
    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        """Label single texts or pairs."""

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return self._predict(texts, draft)

    def unwrap(self) -> MultiLabelModel:
        return self.bare

    def white_box(self) -> Differentiable | None:
        return self.bare.white_box()

    def visible(self, text: str) -> tuple[int, int]:
        return self.bare.visible(text)


class GuardedLabels(_Wrapper, Guard):
    """A multi-label model behind a guard.

    It keeps the readings of its calibration texts, to recalibrate when a label's threshold changes.
    """

    def __init__(self, bare: MultiLabelModel, parts: GuardParts, thresholds: Thresholds) -> None:
        super().__init__(bare)
        self.sanitiser = parts.sanitiser
        self.review_thresholds = thresholds.model_copy(update={"members": "model"})
        self._parts = parts
        self._calibration = parts.stored

    @property
    def arrays(self) -> NamedArrays:
        return {**self.sanitiser.arrays, **self._calibration}

    def calibrate(self, texts: Sequence[Text], false_alarms: float, *, paper: bool) -> None:
        if paper:
            self._update_thresholds(radius=PAPER_RADIUS)
            return
        self._update_thresholds(whole=rarely_cut_off(self.bare, texts, false_alarms))
        _, readings = self._read([repair(text, self._parts) for text in texts], draft=False)
        self._calibration = {**readings._asdict(), "false_alarms": np.array([false_alarms])}
        self._fit_radius()

    def set_threshold(self, given: Threshold) -> None:
        super().set_threshold(given)
        if self._calibration:
            self._fit_radius()

    def _fit_radius(self) -> None:
        readings = Readings._make(self._calibration[name] for name in Readings._fields)
        false_alarms = float(self._calibration["false_alarms"][0])
        radius = lower_quantile(readings.safety(self.thresholds), false_alarms)
        self._update_thresholds(radius=radius)

    def repairs(self, text: str) -> Candidate:
        return likeliest(self.sanitiser.repairs(text))

    def predict(self, texts: Sequence[Text], *, draft: bool = False) -> LabelPredictions:
        """A text in review also gets the fallback label, whatever that label's threshold."""
        predictions = super().predict(texts, draft=draft)
        fallback = self.review_thresholds.fallback
        if fallback is not None:
            predictions.decisions[predictions.verdicts == REVIEW, fallback] = True
        return predictions

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        inputs = [repair(text, self._parts) for text in texts]
        predictions, readings = self._read(inputs, draft)
        safety = readings.safety(self.thresholds)
        radius = self.review_thresholds.radius
        in_review = readings.unreadable | (safety < radius)
        changed = np.array([bool(each.repairs) for each in inputs])
        return replace(
            predictions,
            verdicts=np.select([in_review, changed], [REVIEW, REPAIRED], ACCEPT),
            suspicion=suspicion_of(safety, radius, readings.unreadable),
        )

    def _read(
        self, inputs: Sequence[RepairedInput], draft: bool
    ) -> tuple[LabelPredictions, Readings]:
        """The answers to the likeliest readings, and how far the other readings move them."""
        repaired = [each.text for each in inputs]
        predictions = self.bare.predict(repaired, draft=draft)
        ambiguous = np.array([each.ambiguous for each in inputs])
        rows = []
        others = []
        for row in np.flatnonzero(ambiguous).tolist():
            for reading in self._other_readings(inputs[row]):
                rows.append(row)
                others.append(reading)
        lowest = predictions.probabilities.copy()
        highest = predictions.probabilities.copy()
        probabilities = self.bare.predict(others, draft=draft).probabilities
        np.minimum.at(lowest, rows, probabilities)
        np.maximum.at(highest, rows, probabilities)
        unreadable = np.array([not each.readable for each in inputs])
        if self.review_thresholds.whole:
            unreadable[cut_off(self.bare, repaired)] = True
        return predictions, Readings(lowest, highest, ambiguous, unreadable)

    def _other_readings(self, repaired: RepairedInput) -> list[Text]:
        """The other readings that speak most against each label, and against its absence."""
        classes = range(2 * len(self.labels))
        readings = dict.fromkeys(repaired.worst_reading(self.sanitiser, i) for i in classes)
        return [reading for reading in readings if reading != repaired.text]


class LabelConfidenceGate(_Wrapper):
    """The guard's control: a plain model that sends its least confident answers to review."""

    takes_threshold = False

    def __init__(self, bare: MultiLabelModel, texts: Sequence[Text], review_rate: float) -> None:
        super().__init__(bare)
        self._least_margin = lower_quantile(_least_margins(bare.predict(texts)), review_rate)

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        predictions = self.bare.predict(texts, draft=draft)
        shortfall = self._least_margin - _least_margins(predictions)
        suspicion = np.clip(shortfall, -MOST_SUSPICION, MOST_SUSPICION)
        verdicts = np.where(suspicion > 0, REVIEW, ACCEPT)
        return replace(predictions, verdicts=verdicts, suspicion=suspicion)


def _least_margins(predictions: LabelPredictions) -> Floats:
    margins: Floats = abs(predictions.margins).min(axis=1)
    return margins
