"""Logistic regression on TF-IDF features."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
lazy from sklearn.linear_model import LogisticRegression

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.models.architectures.tfidf import (
    Arrays,
    FeatureRows,
    TfidfArchitecture,
    TfidfClassifier,
    TfidfMultiLabel,
    Variant,
    linear_bag,
)

_ABSENT_BIAS = -50.0  # a class without rows gets this bias, so that it is never predicted


class Logistic(TfidfClassifier):
    """A softmax regression, held in the arrays `idf`, `weights` and `bias`."""

    def _probabilities(self, features: sparse.csr_array) -> Floats:
        logits = features @ self.arrays["weights"] + self.arrays["bias"]
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities

    def _bag_of(self, words: Sequence[str], counts: Sequence[int]) -> Callable[[Masks], Floats]:
        """A function from masks of kept words to class probabilities."""
        bags = sparse.diags_array(counts, dtype=np.float64) @ self.vocabulary.counts(words)
        weighted = bags.multiply(self.arrays["idf"]).tocsr()
        return linear_bag(weighted, self.arrays["weights"], self.arrays["bias"])


class MultiLabelLogistic(TfidfMultiLabel):
    """A sigmoid regression for each label, held in the same arrays as `Logistic`."""

    def _probabilities(self, features: sparse.csr_array) -> Floats:
        probabilities: Floats = expit(features @ self.arrays["weights"] + self.arrays["bias"])
        return probabilities


def logistic(
    features: sparse.csr_array | Floats,
    targets: Ints,
    classes: int,
    row_weights: Floats | None = None,
    *,
    inverse_penalty: float = 1.0,
    tolerance: float = 1e-5,
) -> tuple[Floats, Floats]:
    """Fit a column of coefficients and a bias for each class.

    Without `row_weights`, the classes count alike.
    """
    coefficients = np.zeros((features.shape[1], classes))
    bias = np.full(classes, _ABSENT_BIAS)
    present = np.unique(targets)
    bias[present] = 0
    if len(present) > 1:
        regression = LogisticRegression(
            alpha=1 / inverse_penalty,
            solver="newton-cg",
            tol=tolerance,
            max_iter=1000,
            class_weight="balanced" if row_weights is None else None,
        )
        regression.fit(features, targets, sample_weight=row_weights)
        # With two classes scikit-learn scores only the second, and the first keeps a logit of 0.
        scored = present[-len(regression.coef_) :]
        coefficients[:, scored] = regression.coef_.T
        bias[scored] = regression.intercept_
    return coefficients, bias


def _fit(rows: FeatureRows, seed: int) -> Arrays:
    targets = rows.targets
    coefficients, bias = logistic(rows.features, targets, len(rows.weights), rows.weights[targets])
    return {"weights": coefficients, "bias": bias}


def _fit_each_label(rows: FeatureRows, seed: int) -> Arrays:
    """One regression for each label, of the rows that have it against the rest."""
    coefficients = np.zeros((rows.features.shape[1], len(rows.weights)))
    bias = np.zeros(len(rows.weights))
    for label, has_label in enumerate(rows.indicators.T.toarray()):
        weights = np.where(has_label, rows.weights[label], 1.0)
        columns, biases = logistic(rows.features, has_label, 2, weights)
        coefficients[:, label] = columns[:, 1]
        bias[label] = biases[1] - biases[0]
    return {"weights": coefficients, "bias": bias}


_VARIANTS = {
    Logistic.task: Variant(Logistic, _fit),
    MultiLabelLogistic.task: Variant(MultiLabelLogistic, _fit_each_label),
}
LOGREG = TfidfArchitecture("logreg", _VARIANTS, linear=True)
