"""What models that never saw a row say about its label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from textarmor.core.model import Floats, Ints
from textarmor.scanning.corpus import Grams
from textarmor.training.classical import logistic

_FOLDS = 5
_MOST_FEATURES, _MOST_WEIGHTS = 100_000, 3_000_000
_NEVER = -20.0


def tfidf_of(grams: Sequence[Grams], classes: int) -> tuple[sparse.csr_array, Ints]:
    """The features, and which of all the phrases they are."""
    counts = sparse.hstack([own.counts for own in grams], format="csr")
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.sort(
        np.argsort(-holders, kind="stable")[: min(_MOST_FEATURES, _MOST_WEIGHTS // classes)]
    )
    features = counts[:, kept]
    idf = np.log((1 + counts.shape[0]) / (1 + holders[kept])).astype(np.float32) + 1
    features.data = (1 + np.log(features.data)) * idf[features.indices]
    return sparse.csr_array(normalize(features)), kept


def linear(
    features: Any, targets: Ints, classes: int, strength: float = 1.0
) -> tuple[Floats, Floats]:
    """Weights and biases with every class counting alike, so that a rare one is not doubted."""
    weights, bias = logistic(features, targets, classes, strength=strength, tolerance=3e-4)
    return weights.astype(np.float32), bias.clip(_NEVER)


class OutOfFold:
    """Logistic regressions on one kind of feature. Rows that are twins share a fold."""

    def __init__(self, features: Any, targets: Ints, classes: int, folds: Ints) -> None:
        self.features, self._folds = features, folds
        learnt = (folds != fold for fold in range(_FOLDS))
        self._models = [linear(features[rows], targets[rows], classes, 2.0) for rows in learnt]
        self.logits = self.of(features, np.arange(len(targets)))

    def of(self, features: Any, rows: Ints) -> Floats:
        """The logits of these features, each by the model that did not see its row."""
        logits = np.empty((len(rows), len(self._models[0][1])))
        for fold, (weights, bias) in enumerate(self._models):
            own = self._folds[rows] == fold
            logits[own] = features[own] @ weights + bias
        return logits


def folds_of(twins: Ints, seed: int) -> Ints:
    return (np.random.default_rng(seed).permutation(len(twins)) % _FOLDS)[twins]


class Blend:
    """Several models' logits, weighted and moved so that their sum is calibrated."""

    def __init__(self, logits: Sequence[Floats], targets: Ints, balanced: bool) -> None:
        stacked, classes = np.stack(logits, axis=2).clip(_NEVER, -_NEVER), logits[0].shape[1]
        sizes = np.bincount(targets, minlength=classes)
        weights = 1 / sizes[targets] if balanced else np.ones(len(targets))
        weights, rows = weights / weights.sum(), np.arange(len(targets))

        def loss(values: Floats) -> tuple[float, Floats]:
            logs = log_softmax(stacked @ values[classes:] + values[:classes], axis=1)
            errors = np.exp(logs)
            errors[rows, targets] -= 1
            errors *= weights[:, None]
            slopes = np.r_[errors.sum(axis=0), np.einsum("rc,rcm->m", errors, stacked)]
            return -float(weights @ logs[rows, targets]), slopes

        bounds = [(_NEVER, -_NEVER)] * classes + [(0, 4)] * len(logits)
        found = minimize(
            loss, np.r_[np.zeros(classes), np.ones(len(logits))], jac=True, bounds=bounds
        ).x
        self._bias, self._weights = found[:classes], found[classes:]

    def __call__(self, *logits: Floats) -> Floats:
        """Log-probabilities."""
        logs: Floats = log_softmax(np.stack(logits, axis=2) @ self._weights + self._bias, axis=1)
        return logs
