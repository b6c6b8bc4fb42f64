"""The adapter for a scikit-learn estimator that was fitted on a matrix of 0 and 1."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.sparse import issparse
lazy from scipy.special import expit
lazy from sklearn.base import BaseEstimator

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Example
from textarmor.core.errors import InputError
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.answers import checked_independent
from textarmor.models.adapters.refitting import Refittable
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel

_PROBE = "hello there"


def recognises(request: Request) -> bool:
    """Whether the source is a fitted classifier that answers a text with several values."""
    estimator: BaseEstimator = request.source
    if not (hasattr(estimator, "fit") and hasattr(estimator, "classes_")):
        return False
    try:
        return _dense(estimator.predict([_PROBE])).size > 1
    except ValueError, TypeError, AttributeError:
        return False  # the adapter for single labels says what is wrong


def open_model(request: Request) -> MultiLabelModel:
    """A model that asks the estimator. Its labels are the numbers of the matrix's columns."""
    return ScikitMultiLabel(request.name, request.source)


class ScikitMultiLabel(Refittable, MultiLabelModel):
    """A fitted multi-label classifier that takes texts. Its own `predict` decides."""

    def __init__(self, name: str, estimator: BaseEstimator) -> None:
        super().__init__(name, estimator)
        count = _dense(estimator.predict([_PROBE])).size
        self.labels = tuple(str(column) for column in range(count))
        # Some estimators list each column's values, and the others only number the columns.
        self._values = [values for values in estimator.classes_ if np.ndim(values) == 1]
        if not all(set(values.tolist()) <= {0, 1} for values in self._values):
            raise InputError(
                f"{name} has several outputs, whose values are not just 0 and 1. Give a function "
                "that returns the probabilities of one output's classes."
            )
        self._has_probabilities = hasattr(estimator, "predict_proba")
        self._has_scores = hasattr(estimator, "decision_function")
        self.takes_threshold = self._has_probabilities or self._has_scores
        if self._has_scores and not self._has_probabilities:
            self.notes = ("The model gives scores, not probabilities. Their sigmoid stands in.",)

    def _targets(self, examples: Sequence[Example]) -> object:
        return np.array([[name in each.label for name in self.labels] for each in examples], int)

    def _predict(self, texts: Sequence[str], draft: bool) -> LabelPredictions:
        decisions = _dense(self.estimator.predict(list(texts)))
        scores = self._probabilities(list(texts)) if self.takes_threshold else decisions
        probabilities = checked_independent(self.name, scores, len(texts), len(self.labels))
        return LabelPredictions.of(probabilities, decisions == 1)

    def _probabilities(self, texts: list[str]) -> Floats:
        if not self._has_probabilities:
            return _dense(expit(self.estimator.decision_function(texts)))
        output = self.estimator.predict_proba(texts)
        if not isinstance(output, list):
            return _dense(output)
        by_column = zip(output, self._values, strict=True)
        return np.column_stack([part[:, values == 1].sum(axis=1) for part, values in by_column])


def _dense(matrix: object) -> Floats:
    return np.asarray(matrix.toarray() if issparse(matrix) else matrix)  # type: ignore[attr-defined]
