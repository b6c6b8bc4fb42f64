"""Cross-validated linear models, so that each row is judged by a model that never saw it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.preprocessing import normalize

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.logreg import logistic
from textarmor.scanning.corpus import Grams

type Features = sparse.csr_array | Floats

INVERSE_PENALTY = 2.0
"""The inverse of the L2 penalty in the models that judge rows and phrases."""

_FOLDS = 5
_MAX_FEATURES = 100_000
_MAX_WEIGHTS = 3_000_000
_NEVER = -20.0  # the logit of an impossible class
_MANY_CLASSES = 100  # With this many, iterative fits on all rows cost too much, and are avoided.
_CENTROID_SCALE = 15.0  # from cosines to logits, roughly; `Blend` calibrates it
_CALIBRATION_ROWS = 500


def tfidf_of(grams: Sequence[Grams], classes: int, counted: Ints) -> sparse.csr_array:
    """Every row's TF-IDF features.

    Document frequencies come only from the rows in `counted`.
    """
    counts = sparse.hstack([each.counts for each in grams], format="csr")
    frequencies = np.bincount(counts[counted].indices, minlength=counts.shape[1])
    limit = min(_MAX_FEATURES, _MAX_WEIGHTS // classes)
    kept = np.sort(np.argsort(-frequencies, kind="stable")[:limit])
    kept = kept[frequencies[kept] > 1]
    features = counts[:, kept]
    idf = np.log((1 + len(counted)) / (1 + frequencies[kept])).astype(np.float32) + 1
    features.data = (1 + np.log(features.data)) * idf[features.indices]
    return sparse.csr_array(normalize(features))


def fit_linear(
    features: Features, targets: Ints, classes: int, inverse_penalty: float = 1.0
) -> tuple[Floats, Floats]:
    """Weights and biases with every class counting alike, so that a rare one is not doubted."""
    if classes >= _MANY_CLASSES:
        return _nearest_centroid(features, targets, classes)
    weights, bias = logistic(
        features, targets, classes, inverse_penalty=inverse_penalty, tolerance=3e-4
    )
    return weights.astype(np.float32), bias.clip(_NEVER)


def _nearest_centroid(features: Features, targets: Ints, classes: int) -> tuple[Floats, Floats]:
    members = sparse.eye_array(classes, format="csr", dtype=np.float32)[targets]
    sums = members.T @ features
    centroids = normalize(sums.toarray() if sparse.issparse(sums) else sums)
    return np.ascontiguousarray(_CENTROID_SCALE * centroids.T), np.zeros(classes)


def folds_of(repeats: Ints, seed: int) -> Ints:
    """A fold for each row. Rows that repeat each other share a fold."""
    return (np.random.default_rng(seed).permutation(len(repeats)) % _FOLDS)[repeats]


class OutOfFold:
    """A linear model for each fold, which learns from the `distinct` rows of the other folds."""

    def __init__(
        self, features: Features, targets: Ints, classes: int, folds: Ints, distinct: Ints
    ) -> None:
        self.features = features
        self._folds = folds
        self._models = []
        for fold in range(_FOLDS):
            rows = distinct[folds[distinct] != fold]
            self._models.append(fit_linear(features[rows], targets[rows], classes, INVERSE_PENALTY))
        self.logits = self.predict(features, np.arange(len(targets)))

    def predict(self, features: Features, rows: Ints) -> Floats:
        """The logits of these features, each by the model that did not see its row."""
        logits = np.empty((len(rows), len(self._models[0][1])))
        for fold, (weights, bias) in enumerate(self._models):
            in_fold = self._folds[rows] == fold
            logits[in_fold] = features[in_fold] @ weights + bias
        return logits

    def logits_in_favour(self) -> Floats:
        """Each row's logits, with every negative weight set to zero."""
        logits = np.empty_like(self.logits)
        for fold, (weights, bias) in enumerate(self._models):
            in_fold = self._folds == fold
            logits[in_fold] = self.features[in_fold] @ weights.clip(0) + bias
        return logits


class Blend:
    """Several models' logits, weighted and shifted so that their sum is calibrated."""

    def __init__(self, logits: Sequence[Floats], targets: Ints, balanced: bool) -> None:
        classes = logits[0].shape[1]
        sizes = np.bincount(targets, minlength=classes)
        importance = 1 / sizes[targets] if balanced else np.ones(len(targets))
        biases = np.zeros(classes)
        bias_bounds = [(_NEVER, -_NEVER)] * classes
        rows = np.arange(len(targets))
        if classes >= _MANY_CLASSES:  # the biases are the priors, so a sample fits the rest
            biases = np.zeros(classes) if balanced else np.log(sizes.clip(1))
            bias_bounds = [(bias, bias) for bias in biases]
            rows = np.random.default_rng(0).permutation(rows)[:_CALIBRATION_ROWS]
        stacked = np.stack([each[rows] for each in logits], axis=2).clip(_NEVER, -_NEVER)
        fit = minimize(
            _cross_entropy,
            np.r_[biases, np.ones(len(logits))],
            args=(stacked, targets[rows], importance[rows] / importance[rows].sum()),
            jac=True,
            bounds=bias_bounds + [(0, 4)] * len(logits),
        )
        self._biases, self._weights = np.split(fit.x, [classes])

    def __call__(self, *logits: Floats) -> Floats:
        """The calibrated log-probabilities of these logits, one array for each model."""
        log_probabilities: Floats = log_softmax(
            np.stack(logits, axis=2) @ self._weights + self._biases, axis=1
        )
        return log_probabilities


def _cross_entropy(
    parameters: Floats, stacked: Floats, targets: Ints, importance: Floats
) -> tuple[float, Floats]:
    """The loss of a blend's biases and weights, and its gradient."""
    biases, weights = np.split(parameters, [stacked.shape[1]])
    rows = np.arange(len(targets))
    log_probabilities = log_softmax(stacked @ weights + biases, axis=1)
    errors = np.exp(log_probabilities)
    errors[rows, targets] -= 1
    errors *= importance[:, None]
    gradient = np.r_[errors.sum(axis=0), np.einsum("rc,rcm->m", errors, stacked)]
    return -float(importance @ log_probabilities[rows, targets]), gradient
