"""scikit-learn pipelines and plain functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from textarmor.core.errors import InputError, cause
from textarmor.core.model import Floats, Masks, Model, Predictions
from textarmor.models.tfidf import masked_counts

_BATCH = 512


class FunctionModel(Model):
    """A function from a list of texts to a probability for each class, or for the second of two."""

    def __init__(
        self, name: str, function: Callable[[list[str]], Any], labels: Sequence[str] | None
    ) -> None:
        self.name = name
        self._function = function
        if labels is None:
            width = self._call(["hello there", "one more", "and a third"]).shape[1]
            labels = [str(index) for index in range(width)]
        self.labels = tuple(labels)

    def _call(self, texts: Sequence[str]) -> Floats:
        return checked_probabilities(self.name, self._function(list(texts)), len(texts))

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        parts = [self._call(texts[i : i + _BATCH]) for i in range(0, len(texts), _BATCH)]
        if wrong := {part.shape[1] for part in parts} - {len(self.labels)}:
            raise InputError(
                f"The model {self.name} returned the wrong shape: {wrong.pop()} probabilities "
                f"a text, for {len(self.labels)} classes."
            )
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
        if not hasattr(self._last, "predict_proba"):
            if not hasattr(self._last, "decision_function"):
                raise InputError(f"{name} has neither predict_proba nor decision_function.")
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
        decided = np.asarray(self._last.predict(features))
        if decided.ndim != 1:
            raise InputError(f"{self.name} is a multi-label model")
        decisions = np.array([self._index[str(label)] for label in decided])
        return Predictions.of(self._probabilities(features, len(texts)), decisions)

    def _probabilities(self, features: Any, count: int) -> Floats:
        if hasattr(self._last, "predict_proba"):
            return checked_probabilities(self.name, self._last.predict_proba(features), count)
        scores = self._last.decision_function(features)
        chances: Floats = softmax(scores if scores.ndim == 2 else np.c_[0 * scores, scores], axis=1)
        return chances

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        """Possible where the pipeline starts with a stock vectoriser of single words."""
        from sklearn.feature_extraction import text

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


def checked_probabilities(name: str, output: Any, count: int) -> Floats:
    """A model's output as a matrix of probabilities, or an error that says what it is instead."""

    def refuse(what: str) -> InputError:
        return InputError(f"The model {name} returned {what}")

    if hasattr(output, "detach"):
        output = output.detach().cpu().double()
    try:
        values = np.asarray(output, dtype=np.float64)
    except (TypeError, ValueError):
        raise refuse(
            f"the wrong shape or type: {repr(output)[:60]}. It must return one row of "
            "probabilities for each text."
        ) from None
    if values.ndim not in (1, 2) or len(values) != count or not values.size:
        raise refuse(
            f"the wrong shape: {values.shape} for {count} texts. It must be (texts, classes)."
        )
    if not np.isfinite(values).all():
        raise refuse("NaN or infinite values in place of probabilities.")
    if values.min() < 0 or values.max() > 1 + 1e-6:
        raise refuse("values outside 0 to 1, which look like logits. Apply a softmax to them.")
    if values.size == count:
        values = np.c_[np.maximum(1 - values, 0), values]
    if np.abs(values.sum(axis=1) - 1).max() > 0.02:
        raise refuse(
            "rows that do not sum to 1, as logits or a multi-label (sigmoid) head give. "
            "It must return the probabilities of classes that exclude each other."
        )
    return values
