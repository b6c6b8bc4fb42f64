"""scikit-learn pipelines and plain functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textarmor.core.errors import InputError, cause
from textarmor.core.model import Floats, Masks, Model, Predictions
from textarmor.models.answers import as_labels, checked_probabilities, decided, guess_classes
from textarmor.models.tfidf import linear_bag, masked_counts

_BATCH = 512
_PROBES = ("hello there", "one more", "and a third")


class FunctionModel(Model):
    """A function from a list of texts to their probabilities, or to their labels alone."""

    def __init__(
        self,
        name: str,
        function: Callable[[list[str]], Any],
        labels: Sequence[str] | None,
        known: Sequence[str] = (),
    ) -> None:
        self.name, self._function = name, function
        if labels is None:
            output = function(list(_PROBES))
            if answers := as_labels(output, len(_PROBES)):
                labels = guess_classes(name, answers, known)
            else:
                width = checked_probabilities(name, output, len(_PROBES)).shape[1]
                labels = [str(index) for index in range(width)]
        self.labels = tuple(labels)

    def _call(self, texts: Sequence[str]) -> Floats:
        output = self._function(list(texts))
        if answers := as_labels(output, len(texts)):
            return np.eye(len(self.labels))[decided(self.name, answers, self.labels)]
        return checked_probabilities(self.name, output, len(texts), len(self.labels))

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        parts = [self._call(texts[i : i + _BATCH]) for i in range(0, len(texts), _BATCH)]
        return Predictions.of(np.concatenate(parts))


class ScikitModel(Model):
    """A fitted classifier that takes texts. Its own `predict` decides, tuned threshold and all."""

    def __init__(self, name: str, estimator: Any) -> None:
        if not hasattr(estimator, "classes_"):
            raise InputError(f"{name} is not a fitted classifier: it has no classes_.")
        self.name = name
        self.labels = tuple(str(label) for label in estimator.classes_)
        self._index = {label: i for i, label in enumerate(self.labels)}
        *steps, self._last = [s for _, s in getattr(estimator, "steps", [("", estimator)])]
        self._estimator = estimator
        self._features = estimator[:-1].transform if steps else list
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
        features = self._features(list(texts))
        answers = np.asarray(self._last.predict(features))
        if answers.ndim != 1:
            raise InputError(f"{self.name} is a multi-label model")
        decisions = np.array([self._index[str(label)] for label in answers])
        return Predictions.of(self._probabilities(features, len(texts)), decisions)

    def _probabilities(self, features: Any, count: int) -> Floats:
        if hasattr(self._last, "predict_proba"):
            return checked_probabilities(self.name, self._last.predict_proba(features), count)
        if not hasattr(self._last, "decision_function"):
            indices = [self._index[str(label)] for label in self._last.predict(features)]
            return np.eye(len(self.labels))[indices]
        scores = self._last.decision_function(features)
        chances: Floats = softmax(scores if scores.ndim == 2 else np.c_[0 * scores, scores], axis=1)
        return chances

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        """Possible where the pipeline starts with a stock vectoriser of single words."""
        from sklearn.feature_extraction import text
        from sklearn.linear_model import LogisticRegression

        *steps, _ = [step for _, step in getattr(self._estimator, "steps", [("", None)])]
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
        later: list[Any] = [
            step
            for step in (getattr(first, "_tfidf", None), *steps[1:])
            if hasattr(step, "transform")
        ]

        def probabilities(masks: Masks) -> Floats:
            features = sparse.csr_matrix(masked_counts(masks, bags))
            if first.binary:
                features.data[:] = 1
            for step in later:
                features = step.transform(features)
            return self._probabilities(features, len(masks))

        return probabilities
