"""A classifier or a multi-label model, around anything that gives each text a row of scores."""

from collections.abc import Callable, Sequence

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.input import Text
from textarmor.models.adapters.answers import checked_independent, checked_probabilities
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel

type Scorer = Callable[[Sequence[Text], bool], Floats]
"""From texts or pairs, and whether a quicker, rougher answer will do, to rows of probabilities.

A label that an answer leaves out is masked.
"""


class _Scored(Model):
    def __init__(
        self,
        name: str,
        labels: Sequence[str],
        scorer: Scorer,
        visible: Callable[[str], tuple[int, int]] | None = None,
    ) -> None:
        self.name = name
        self.labels = tuple(labels)
        self._scorer = scorer
        self._visible = visible

    def visible(self, text: str) -> tuple[int, int]:
        return self._visible(text) if self._visible else super().visible(text)


class ScoredClassifier(_Scored, Classifier):
    """The classes that an answer leaves out share the rest of its probability equally."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        scores = self._scorer(texts, draft)
        if np.ma.is_masked(scores):
            scores = self._completed(scores)
        count = len(texts)
        return Predictions.of(checked_probabilities(self.name, scores, count, len(self.labels)))

    _predict_pairs = _predict

    def _completed(self, scores: Floats) -> Floats:
        is_left_out = np.ma.getmaskarray(scores)
        given = np.ma.filled(scores, 0)
        left_out = is_left_out.sum(axis=1, keepdims=True)
        if left_out.max() > 1:
            self.notes = ("The model scores only its top classes. The others share the rest.",)
        rest = np.maximum(1 - given.sum(axis=1, keepdims=True), 0)
        # A class that was left out must never tie with the top class, or beat it.
        below_top = np.nextafter(given.max(axis=1, keepdims=True), 0)
        share = np.minimum(rest / np.maximum(left_out, 1), below_top)
        return np.where(is_left_out, share, given)


class ScoredMultiLabel(_Scored, MultiLabelModel):
    """A label that an answer leaves out has a probability of 0."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        scores = np.ma.filled(self._scorer(texts, draft), 0)
        probabilities = checked_independent(self.name, scores, len(texts), len(self.labels))
        return LabelPredictions.of(probabilities)

    _predict_pairs = _predict


SCORED_MODELS: dict[str, type[_Scored]] = {
    kind.task: kind for kind in (ScoredClassifier, ScoredMultiLabel)
}
"""The class for each task's name."""
