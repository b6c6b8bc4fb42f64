"""What the rest of the package asks of a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, cast

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.core.replies import Reply
from textarmor.core.verdicts import ACCEPT
from textarmor.data.labels import class_index
from textarmor.tasks.model import Model, Threshold, listed

NO_ANSWER = "(no label)"
"""What results show as the prediction, where a chat model refused or named no label."""
_TINY = 1e-300  # keeps the logarithm of a probability of 0 finite


@dataclass(frozen=True)
class Predictions:
    """A model's answers, one row for each text."""

    decisions: Ints
    """The index of each text's class."""
    probabilities: Floats
    """A column for each of the model's labels."""
    scores: Floats
    """Log-probabilities, moved so that the model's threshold lies where two of them are equal."""
    verdicts: Ints
    """Indices into `VERDICTS`. A model without a guard accepts every text."""
    suspicion: Floats
    """The guard's score. A text above 0 goes to review. Without a guard it is minus infinity."""

    @classmethod
    def of(cls, probabilities: Floats, decisions: Ints | None = None) -> Predictions:
        """The answers of a model without a guard. By default the likeliest class is decided."""
        return cls(
            decisions=probabilities.argmax(axis=1) if decisions is None else decisions,
            probabilities=probabilities,
            scores=np.log(probabilities + _TINY),
            verdicts=np.full(len(probabilities), ACCEPT),
            suspicion=np.full(len(probabilities), -np.inf),
        )

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        """The rows of all the parts, in order."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    @classmethod
    def stacked(cls, rows: Sequence[ClassAnswer]) -> Predictions:
        """Single answers as one batch."""
        fields = zip(*rows, strict=True)
        return cls(*map(np.array, fields))

    def __getitem__(self, rows: Masks | Ints) -> Predictions:
        return Predictions(*(values[rows] for values in vars(self).values()))

    @property
    def confidence(self) -> Floats:
        """The probability of each decided class."""
        return self.probabilities[np.arange(len(self.decisions)), self.decisions]

    @property
    def answered(self) -> Masks:
        """False where a chat model named no label. The decision there means nothing."""
        return self.probabilities.sum(axis=1) > 0

    def right(self, truth: Ints) -> Masks:
        """Which texts got their true class."""
        right: Masks = (self.decisions == truth) & self.answered
        return right

    def with_threshold(self, index: int, threshold: float) -> Predictions:
        """Decide for one class from a probability up, and otherwise for the best other class."""
        probability = self.probabilities[:, index]
        rest = np.delete(self.probabilities, index, axis=1).sum(axis=1)
        margin = np.log(probability * (1 - threshold) + _TINY) - np.log(rest * threshold + _TINY)
        scores = self.scores.copy()
        scores[:, index] = -np.inf
        decisions = np.where(probability >= threshold, index, scores.argmax(axis=1))
        # The class then leads the best other one exactly when it is above its threshold.
        scores[:, index] = scores.max(axis=1) + margin
        return replace(self, decisions=decisions, scores=scores)


class Classifier(Model, ABC):
    """A classifier. Only the model decides, so its threshold holds for every caller."""

    task = "classification"
    takes_threshold = True
    """Whether a threshold may be set. It may not if verdicts or a proof rest on its decisions."""

    def predict(self, texts: Sequence[Text], *, draft: bool = False) -> Predictions:
        """Classify texts. A `draft` may be computed in lower precision, and is only for search."""
        if len(listed(texts)) == 0:
            return Predictions.of(np.empty((0, len(self.labels))))
        if self.guarded:  # a guard may run the network without asking the model inside it
            self.unwrap().require_fields(texts)
        if isinstance(texts[0], tuple):
            predictions = self._predict_pairs(texts, draft)
        else:
            predictions = self._predict(cast(Sequence[str], texts), draft)
        return predictions.with_threshold(*self.threshold) if self.threshold else predictions

    @abstractmethod
    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        """Classify one or more single texts, without the threshold."""

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        """A model that reads pairs overrides this."""
        return self._predict(self.single(texts), draft)

    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> list[ClassAnswer]:
        return list(answers(self.predict(texts, draft=draft)))

    def set_threshold(self, given: Threshold) -> None:
        if not self.takes_threshold:
            raise InputError(
                "This model's verdicts rest on its own decisions, so it takes no --threshold."
            )
        self.threshold = _parse_threshold(given, self.labels)

    def imitate(self, model: Self, order: Sequence[int]) -> None:
        if model.threshold:  # the boundary that a search must cross
            index, probability = model.threshold
            self.threshold = order[index], probability


class ClassAnswer(NamedTuple):
    """One row of `Predictions`."""

    decision: int
    probabilities: Floats
    scores: Floats
    verdict: int
    suspicion: float

    @property
    def confidence(self) -> float:
        """The probability of the decided class."""
        return float(self.probabilities[self.decision])

    def prediction(self, labels: Sequence[str]) -> str:
        """The name of the decided class, if the model named one."""
        return labels[self.decision] if self.probabilities.any() else NO_ANSWER

    @property
    def reply(self) -> Reply:
        return Reply(f"{self.decision} {self.verdict}", round(self.confidence, 5))

    def reordered(self, order: list[int]) -> ClassAnswer:
        return self._replace(
            decision=order.index(self.decision),
            probabilities=self.probabilities[order],
            scores=self.scores[order],
        )


def answers(predictions: Predictions) -> Iterator[ClassAnswer]:
    """Each row of a batch of answers."""
    return map(
        ClassAnswer,
        predictions.decisions.tolist(),
        predictions.probabilities,
        predictions.scores,
        predictions.verdicts.tolist(),
        predictions.suspicion.tolist(),
        strict=True,
    )


def _parse_threshold(given: Threshold, labels: Sequence[str]) -> tuple[int, float]:
    refusal = InputError(
        f"--threshold takes one CLASS=P with 0 < P < 1, such as spam=0.8, not {given!r}."
    )
    try:
        ((name, value),) = [given.rsplit("=", 1)] if isinstance(given, str) else given.items()
        threshold = float(value)
    except ValueError, AttributeError:
        raise refusal from None
    if not 0 < threshold < 1:
        raise refusal
    return class_index(str(name), labels, "--threshold"), threshold
