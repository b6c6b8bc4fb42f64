"""A classifier behind the default guard."""

from collections.abc import Sequence

from textarmor.core.input import Text
from textarmor.core.verdicts import REVIEW
from textarmor.tasks.classification.model import ClassAnswer, Classifier, Predictions
from textarmor.tasks.hardening.correcting import CorrectingGuard


class CorrectedClassifier(CorrectingGuard[ClassAnswer], Classifier):
    """Two readings agree if they get the same class."""

    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> list[ClassAnswer]:
        return self._answers(texts, draft)

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return Predictions.stacked(self._answers(texts, draft))

    _predict_pairs = _predict

    def _agree(self, answer: ClassAnswer, other: ClassAnswer) -> bool:
        return answer.prediction(self.labels) == other.prediction(self.labels)

    def _margin(self, answer: ClassAnswer, other: ClassAnswer) -> float:
        scores: list[float] = other.scores.tolist()
        return abs(scores.pop(answer.decision) - max(scores))

    def _has_label(self, answer: ClassAnswer, label: int) -> bool:
        return answer.prediction(self.labels) == self.labels[label]

    def _with_verdict(self, answer: ClassAnswer, verdict: int, suspicion: float) -> ClassAnswer:
        if verdict == REVIEW and self.rules.fallback is not None:
            answer = answer._replace(decision=self.rules.fallback)
        return answer._replace(verdict=verdict, suspicion=suspicion)
