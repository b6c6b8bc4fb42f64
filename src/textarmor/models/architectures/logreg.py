"""Logistic regression on TF-IDF features."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from scipy.special import softmax
lazy from sklearn.linear_model import LogisticRegression

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.models.architectures.tfidf import (
    Arrays,
    FeatureRows,
    TfidfArchitecture,
    TfidfModel,
    linear_bag,
)

_ABSENT_BIAS = -50.0  # of a class that has no rows, so that it is never predicted


class Logistic(TfidfModel):
    """Its arrays are `idf`, `weights` and `bias`."""

    def _probabilities(self, features: sparse.csr_array) -> Floats:
        logits = features @ self.arrays["weights"] + self.arrays["bias"]
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities

    def bag_of(self, words: Sequence[str], counts: Sequence[int]) -> Callable[[Masks], Floats]:
        bags = sparse.diags_array(counts, dtype=np.float64) @ self.vocabulary.counts(words)
        weighted = bags.multiply(self.arrays["idf"]).tocsr()
        return linear_bag(weighted, self.arrays["weights"], self.arrays["bias"])


def logistic(
    features: sparse.csr_array | Floats,
    targets: Ints,
    classes: int,
    weights: Floats | None = None,
    *,
    strength: float = 1.0,
    tolerance: float = 1e-5,
) -> tuple[Floats, Floats]:
    """Fit a column of coefficients and a bias for each class.

    Without `weights` for the rows, the classes count alike.
    """
    coefficients = np.zeros((features.shape[1], classes))
    bias = np.full(classes, _ABSENT_BIAS)
    present = np.unique(targets)
    bias[present] = 0
    if len(present) > 1:
        regression = LogisticRegression(
            alpha=1 / strength,
            solver="newton-cg",
            tol=tolerance,
            max_iter=1000,
            class_weight="balanced" if weights is None else None,
        )
        regression.fit(features, targets, sample_weight=weights)
        scored = present[-len(regression.coef_) :]  # of two classes, only the second
        coefficients[:, scored] = regression.coef_.T
        bias[scored] = regression.intercept_
    return coefficients, bias


def _fit(rows: FeatureRows, seed: int) -> Arrays:
    coefficients, bias = logistic(rows.features, rows.targets, rows.classes, rows.weights)
    return {"weights": coefficients, "bias": bias}


LOGREG = TfidfArchitecture("logreg", Logistic, _fit, linear=True)
