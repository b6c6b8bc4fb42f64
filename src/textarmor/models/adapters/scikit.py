"""The adapter for a scikit-learn estimator."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textarmor.core.arrays import Floats, Masks
from textarmor.core.errors import InputError, cause
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.answers import (
    checked_probabilities,
)
from textarmor.models.architectures.tfidf import linear_bag, masked_counts
from textarmor.tasks.classification.model import Classifier, Predictions


def recognises(request: Request) -> bool:
    """Whether the source has an estimator's `fit`."""
    return hasattr(request.source, "fit")


def open_model(request: Request) -> Classifier:
    """A classifier that asks the estimator."""
    return ScikitModel(request.name, request.source)


class ScikitModel(Classifier):
    """A fitted classifier that takes texts. Its own `predict` decides, tuned threshold and all."""

    def __init__(self, name: str, estimator: Any) -> None:
        if not hasattr(estimator, "classes_"):
            raise InputError(f"{name} is not a fitted classifier: it has no classes_.")
        self.name = name
        self.labels = tuple(str(label) for label in estimator.classes_)
        self._index = {label: i for i, label in enumerate(self.labels)}
        self._steps, self._last = _split(estimator)
        if hasattr(self._last, "decision_function") and not hasattr(self._last, "predict_proba"):
            self.notes = (
                "The model gives scores, not probabilities. Their softmax stands in, so the "
                "confidence and calibration figures say little.",
            )
        try:
            self._predict(["hello there"], draft=False)
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"{name} cannot classify a list of texts ({cause(error)}). Give a single-label "
                "pipeline that starts with its vectoriser."
            ) from error

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        features = list(texts)
        for step in self._steps:
            features = step.transform(features)
        answers = np.asarray(self._last.predict(features))
        if answers.ndim != 1:
            raise InputError(f"{self.name} is a multi-label model")
        decisions = np.array([self._index[str(label)] for label in answers])
        return Predictions.of(self._probabilities(features, len(texts)), decisions)

    def _probabilities(self, features: Any, count: int) -> Floats:
        if hasattr(self._last, "predict_proba"):
            return checked_probabilities(self.name, self._last.predict_proba(features), count)
        if hasattr(self._last, "decision_function"):
            scores = self._class_scores(np.asarray(self._last.decision_function(features)))
            if scores.shape[1] == len(self.labels):
                chances: Floats = softmax(scores, axis=1)
                return chances
        indices = [self._index[str(label)] for label in self._last.predict(features)]
        return np.eye(len(self.labels))[indices]

    def _class_scores(self, scores: Floats) -> Floats:
        if scores.ndim == 1:
            return np.column_stack([np.zeros_like(scores), scores])
        if getattr(_innermost(self._last), "decision_function_shape", None) == "ovo":
            return _one_against_rest(scores, len(self.labels))
        return scores

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        """Possible where the pipeline starts with a stock vectoriser of single words."""
        from sklearn.feature_extraction import text
        from sklearn.linear_model import LogisticRegression

        steps = self._steps
        if not steps or type(first := steps[0]) not in (text.CountVectorizer, text.TfidfVectorizer):
            return None
        stock = text.CountVectorizer().get_params()
        splitting = ("analyzer", "ngram_range", "token_pattern", "tokenizer", "preprocessor")
        if any(getattr(first, name) != stock[name] for name in splitting) or first.strip_accents:
            return None
        bags = sparse.diags_array(counts, dtype=float) @ text.CountVectorizer.transform(
            first, words
        )
        plain = {"norm": "l2", "use_idf": True, "sublinear_tf": False, "binary": False}
        usual = len(steps) == 1 and all(getattr(first, k, None) == v for k, v in plain.items())
        if (
            usual
            and type(last := self._last) is LogisticRegression
            and not sparse.issparse(last.coef_)
        ):
            first_class = np.zeros((len(self.labels) - len(last.coef_), last.coef_.shape[1] + 1))
            table = np.r_[first_class, np.c_[last.coef_, last.intercept_]].T
            return linear_bag(bags.multiply(first.idf_).tocsr(), table[:-1], table[-1])
        later = [first._tfidf, *steps[1:]] if type(first) is text.TfidfVectorizer else steps[1:]

        def probabilities(masks: Masks) -> Floats:
            features = sparse.csr_matrix(masked_counts(masks, bags))
            if first.binary:
                features.data[:] = 1
            for step in later:
                features = step.transform(features)
            return self._probabilities(features, len(masks))

        return probabilities


def _split(estimator: Any) -> tuple[list[Any], Any]:
    """A stock pipeline's transformers and its classifier, so that features are built only once.

    Anything else is used whole. A subclass may skip steps, as imbalanced-learn's does.
    """
    kind = type(estimator)
    if (kind.__module__, kind.__name__) != ("sklearn.pipeline", "Pipeline"):
        return [], estimator
    *steps, last = (step for _, step in estimator.steps)
    return [step for step in steps if step not in (None, "passthrough")], last


def _innermost(estimator: Any) -> Any:
    """The estimator whose scores a pipeline, a search or another wrapper passes on."""
    if hasattr(estimator, "steps"):
        return _innermost(estimator.steps[-1][1])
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
    return votes + margins / (3 * (np.abs(margins) + 1))
