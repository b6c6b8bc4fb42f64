"""The adapter for a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
lazy from scipy.special import softmax
lazy from sklearn.base import BaseEstimator
lazy from sklearn.pipeline import Pipeline

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.dataset import Example
from textarmor.core.errors import InputError, cause
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.answers import checked_probabilities
from textarmor.models.adapters.refitting import Refittable
from textarmor.tasks.classification.model import Classifier, Predictions
lazy from textarmor.models.adapters.scikit_bags import bag_probabilities

_PROBE = "hello there"


def recognises(request: Request) -> bool:
    """Whether the source has an estimator's `fit`."""
    return hasattr(request.source, "fit")


def open_model(request: Request) -> Classifier:
    """A classifier that asks the estimator, which must be fitted and take texts."""
    name = request.name
    if not hasattr(request.source, "classes_"):
        raise InputError(f"{name} is not a fitted classifier: it has no classes_.")
    model = ScikitModel(name, request.source)
    try:
        model.predict([_PROBE])
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(
            f"{name} cannot classify a list of texts ({cause(error)}). Give a pipeline "
            "that starts with its vectoriser."
        ) from error
    return model


class ScikitModel(Refittable, Classifier):
    """A fitted classifier that takes texts. Its own `predict` decides, tuned threshold and all."""

    def __init__(self, name: str, estimator: BaseEstimator) -> None:
        super().__init__(name, estimator)
        self.labels = tuple(str(label) for label in estimator.classes_)
        self._indices = {label: index for index, label in enumerate(self.labels)}
        self._transformers, self._classifier = _split(estimator)
        self._has_probabilities = hasattr(self._classifier, "predict_proba")
        self._has_scores = hasattr(self._classifier, "decision_function")
        if self._has_scores and not self._has_probabilities:
            self.notes = (
                "The model gives scores, not probabilities. Their softmax stands in, so the "
                "confidence and calibration figures say little.",
            )

    def _targets(self, examples: Sequence[Example]) -> object:
        indices = [self.labels.index(example.label) for example in examples]
        return np.asarray(self.estimator.classes_)[indices]

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        features = list(texts)
        for transformer in self._transformers:
            features = transformer.transform(features)
        decisions = self._decisions(features)
        return Predictions.of(self._probabilities(features, len(texts)), decisions)

    def _decisions(self, features: object) -> Ints:
        answers = np.ravel(self._classifier.predict(features))
        return np.array([self._indices[str(label)] for label in answers])

    def _probabilities(self, features: object, count: int) -> Floats:
        if self._has_probabilities:
            return checked_probabilities(self.name, self._classifier.predict_proba(features), count)
        if self._has_scores:
            scores = self._class_scores(features)
            if scores.shape[1] == len(self.labels):
                probabilities: Floats = softmax(scores, axis=1)
                return probabilities
        return np.eye(len(self.labels))[self._decisions(features)]

    def _class_scores(self, features: object) -> Floats:
        scores = np.asarray(self._classifier.decision_function(features))
        if scores.ndim == 1:
            return np.column_stack([np.zeros_like(scores), scores])
        if getattr(_innermost(self._classifier), "decision_function_shape", None) == "ovo":
            return _one_against_rest(scores, len(self.labels))
        return scores

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        """Probabilities from word masks, if the pipeline starts by counting single words."""
        return bag_probabilities(
            self._transformers, self._classifier, self._probabilities, words, counts
        )


def _split(estimator: BaseEstimator) -> tuple[list[BaseEstimator], BaseEstimator]:
    """A stock pipeline's transformers and its classifier, so that features are built only once.

    Anything else is used whole. A subclass may skip steps, as imbalanced-learn's does.
    """
    if type(estimator) is not Pipeline:
        return [], estimator
    *transformers, classifier = (step for _, step in estimator.steps)
    return [step for step in transformers if step not in (None, "passthrough")], classifier


def _innermost(estimator: BaseEstimator) -> BaseEstimator:
    """The estimator whose scores a pipeline, a search or another wrapper passes on."""
    if hasattr(estimator, "steps"):
        _, last = estimator.steps[-1]
        return _innermost(last)
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(estimator, name):
            return _innermost(getattr(estimator, name))
    return estimator


def _one_against_rest(scores: Floats, classes: int) -> Floats:
    """From a score for each pair of classes to one for each class, as `SVC` converts them."""
    votes = np.zeros((len(scores), classes))
    margins = np.zeros_like(votes)
    for (first, second), score in zip(combinations(range(classes), 2), scores.T, strict=True):
        votes[:, first] += score >= 0
        votes[:, second] += score < 0
        margins[:, first] += score
        margins[:, second] -= score
    # The margins are squeezed into (-1/3, 1/3), so that they only break ties between votes.
    return votes + margins / (3 * (np.abs(margins) + 1))
