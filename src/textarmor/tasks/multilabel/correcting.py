"""A multi-label model behind the default guard."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.input import Text
from textarmor.core.verdicts import REVIEW
from textarmor.tasks.hardening.correcting import CorrectingGuard
from textarmor.tasks.multilabel.model import LabelAnswer, LabelPredictions, MultiLabelModel


class CorrectedLabels(CorrectingGuard[LabelAnswer], MultiLabelModel):
    """Two readings agree if they share a label or both have none, and agree on the protected one.

    Many texts have some side label near its threshold, which any doubtful word could tip.
    """

    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> list[LabelAnswer]:
        return self._answers(texts, draft)

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        fields = zip(*self._answers(texts, draft), strict=True)
        return LabelPredictions(*map(np.array, fields))

    _predict_pairs = _predict

    def _agree(self, answer: LabelAnswer, other: LabelAnswer) -> bool:
        if self._is_protected(answer) != self._is_protected(other):
            return False
        if answer.decisions.any():
            return bool(other.decisions[answer.decisions].any())
        return not other.decisions.any()

    def _margin(self, answer: LabelAnswer, other: LabelAnswer) -> float:
        watched = other.margins[answer.decisions] if answer.decisions.any() else other.margins
        margin = abs(float(watched.max()))
        if self.rules.protected is None:
            return margin
        return min(margin, abs(float(other.margins[self.rules.protected])))

    def _has_label(self, answer: LabelAnswer, label: int) -> bool:
        return bool(answer.decisions[label])

    def _with_verdict(self, answer: LabelAnswer, verdict: int, suspicion: float) -> LabelAnswer:
        if verdict == REVIEW and self.rules.fallback is not None:
            decisions = answer.decisions.copy()
            decisions[self.rules.fallback] = True
            answer = answer._replace(decisions=decisions)
        return answer._replace(verdict=verdict, suspicion=suspicion)
