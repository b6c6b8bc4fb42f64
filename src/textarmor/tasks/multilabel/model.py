"""What the rest of the package asks of a multi-label model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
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

DEFAULT_THRESHOLD = 0.5
_TINY = 1e-300  # keeps the logarithm of a probability of 0 finite


@dataclass(frozen=True)
class LabelPredictions:
    """A multi-label model's answers, with a row for each text and a column for each label."""

    decisions: Masks
    """Whether the text gets the label."""
    probabilities: Floats
    """Each label's own probability. A row need not sum to 1."""
    margins: Floats
    """How far a label is above its threshold, in logits. It is negative for a label that is off."""
    verdicts: Ints
    """An index into `VERDICTS` for each text. A model without a guard accepts every text."""
    suspicion: Floats
    """The guard's score for each text. Above 0 it goes to review. Without a guard it is -inf."""

    @classmethod
    def of(cls, probabilities: Floats, decisions: Masks | None = None) -> LabelPredictions:
        """The answers of a model without a guard.

        A label is on from a probability of 0.5 up, unless the model gives `decisions` of its own.
        A model that gives only labels has probabilities of 0 and 1.
        """
        probabilities = np.clip(probabilities, 0, 1, dtype=np.float64)
        if decisions is None:
            decisions = probabilities >= DEFAULT_THRESHOLD
            margins = _logit(probabilities)
        else:
            decisions = np.asarray(decisions, bool)
            margins = _margins_without_threshold(probabilities, decisions)
        return cls(
            decisions=decisions,
            probabilities=probabilities,
            margins=margins,
            verdicts=np.full(len(probabilities), ACCEPT),
            suspicion=np.full(len(probabilities), -np.inf),
        )

    @classmethod
    def joined(cls, parts: Sequence[LabelPredictions]) -> LabelPredictions:
        """The rows of all the parts, in order."""
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def with_thresholds(self, thresholds: Mapping[int, float]) -> LabelPredictions:
        """Switch each of these labels on from its probability up. The others stay as they are."""
        columns = list(thresholds)
        least = np.array(list(thresholds.values()))
        decisions = self.decisions.copy()
        decisions[:, columns] = self.probabilities[:, columns] >= least
        margins = self.margins.copy()
        margins[:, columns] = _logit(self.probabilities[:, columns]) - _logit(least)
        return replace(self, decisions=decisions, margins=margins)


def _logit(probabilities: Floats) -> Floats:
    logits: Floats = np.log(probabilities + _TINY) - np.log(1 - probabilities + _TINY)
    return logits


def _margins_without_threshold(probabilities: Floats, decisions: Masks) -> Floats:
    """Margins that rise with the probability, and have the decision's sign wherever it flips."""
    if_on = -np.log(1 - probabilities + _TINY)
    if_off = np.log(probabilities + _TINY)
    return np.where(decisions, if_on, if_off)


class LabelAnswer(NamedTuple):
    """One row of `LabelPredictions`."""

    decisions: Masks
    probabilities: Floats
    margins: Floats
    verdict: int
    suspicion: float

    @property
    def scores(self) -> Floats:
        """The margins, and a 0 at `NO_LABEL`. In a contest, the output with more wins."""
        return np.append(self.margins, 0.0)

    @property
    def reply(self) -> Reply:
        outcome = f"{np.flatnonzero(self.decisions).tolist()} {self.verdict}"
        return Reply(outcome, round(float(self.probabilities.max()), 5))

    def reordered(self, order: list[int]) -> LabelAnswer:
        return self._replace(
            decisions=self.decisions[order],
            probabilities=self.probabilities[order],
            margins=self.margins[order],
        )

    def named(self, labels: Sequence[str]) -> list[str]:
        """The labels that are on, out of the model's `labels`."""
        return [labels[index] for index in np.flatnonzero(self.decisions).tolist()]


class MultiLabelModel(Model, ABC):
    """A model that scores each label by itself. Its thresholds hold for every caller.

    An adapter sets `name` and `labels`, and returns `LabelPredictions.of(...)` from `_predict`.
    """

    task = "multi-label"
    takes_threshold = True
    """False where verdicts rest on the model's own decisions, or it gives no probabilities."""
    thresholds: Mapping[int, float] = frozendict()
    """By a label's index, the probability from which the user wants it on."""

    def predict(self, texts: Sequence[Text], *, draft: bool = False) -> LabelPredictions:
        """Label texts. A `draft` may be computed in lower precision, and is only for search."""
        if len(listed(texts)) == 0:
            return LabelPredictions.of(np.empty((0, len(self.labels))))
        if self.guarded:  # a guard may run the network without asking the model inside it
            self.unwrap().require_fields(texts)
        if isinstance(texts[0], tuple):
            predictions = self._predict_pairs(texts, draft)
        else:
            predictions = self._predict(cast(Sequence[str], texts), draft)
        return predictions.with_thresholds(self.thresholds) if self.thresholds else predictions

    @abstractmethod
    def _predict(self, texts: Sequence[str], draft: bool) -> LabelPredictions:
        """Label one or more single texts, without the user's thresholds."""

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        """A model that reads pairs overrides this."""
        return self._predict(self.single(texts), draft)

    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> list[LabelAnswer]:
        predictions = self.predict(texts, draft=draft)
        answers = map(
            LabelAnswer,
            predictions.decisions,
            predictions.probabilities,
            predictions.margins,
            predictions.verdicts.tolist(),
            predictions.suspicion.tolist(),
            strict=True,
        )
        return list(answers)

    def set_threshold(self, given: Threshold) -> None:
        if not self.takes_threshold:
            raise InputError(f"{self.name} makes its own decisions, so it takes no --threshold.")
        self.thresholds = {**self.thresholds, **_parse_thresholds(given, self.labels)}

    @property
    def named_threshold(self) -> dict[str, float]:
        return {self.labels[index]: self.thresholds[index] for index in sorted(self.thresholds)}

    def imitate(self, model: Self, order: Sequence[int]) -> None:
        self.thresholds = {order[index]: least for index, least in model.thresholds.items()}


def _parse_thresholds(given: Threshold, labels: Sequence[str]) -> dict[int, float]:
    refusal = InputError(
        "--threshold takes LABEL=P with 0 < P < 1, once for each label that needs one, such as "
        f"insult=0.3,threat=0.7, not {given!r}."
    )
    try:
        if isinstance(given, str):
            pairs = [part.rsplit("=", 1) for part in given.split(",")]
            named = [(name, float(value)) for name, value in pairs]
        else:
            named = [(str(name), float(value)) for name, value in given.items()]
    except ValueError, TypeError, AttributeError:
        raise refusal from None
    thresholds = {class_index(name, labels, "--threshold"): value for name, value in named}
    if len(thresholds) < len(named) or not all(0 < value < 1 for value in thresholds.values()):
        raise refusal
    return thresholds
