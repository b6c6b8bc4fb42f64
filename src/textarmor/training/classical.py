"""Fitting `logreg` and `tree` with scikit-learn, and keeping only their arrays."""

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.models.architectures.tfidf import TFIDF_MODELS, Arrays, TfidfModel, tfidf
from textarmor.models.architectures.vocabulary import Vocabulary, most_common, word_counts
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem

FEATURES = 5000
_NEVER = -50.0  # the bias of a class that has no rows


def fit_classical(
    architecture: str,
    problem: Problem,
    training: TrainingOptions,
    seed: int,
    vocabulary: Vocabulary | None = None,
) -> TfidfModel:
    # Like scikit-learn, leave out words of one letter; but not those of scripts like Chinese.
    common = word_counts(problem.texts, FEATURES + 128)
    words = {word: n for word, n in common.items() if len(word) > 1 or not word.isascii()}
    if not words:
        raise InputError("The training texts hold no words of two or more letters.")
    vocabulary = vocabulary or Vocabulary(most_common(words, FEATURES))
    counts = vocabulary.counts(problem.texts)
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log((1 + counts.shape[0]) / (1 + holders)) + 1
    weights = problem.weights(training.class_weights)[problem.targets]
    fit = _logreg if architecture == "logreg" else _tree
    arrays = {"idf": idf, **fit(tfidf(counts, idf), problem, weights, seed)}
    packed = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return TFIDF_MODELS[architecture](architecture, problem.classes, vocabulary, packed)


def logistic(
    features: sparse.csr_array | Floats,
    targets: Ints,
    classes: int,
    weights: Floats | None = None,
    *,
    strength: float = 1.0,
    tolerance: float = 1e-5,
) -> tuple[Floats, Floats]:
    """A column of weights and a bias for each class. Without row `weights`, classes count alike."""
    columns, bias = np.zeros((features.shape[1], classes)), np.full(classes, _NEVER)
    present = np.unique(targets)
    bias[present] = 0
    if len(present) > 1:
        balance = "balanced" if weights is None else None
        fitted = LogisticRegression(
            alpha=1 / strength,
            solver="newton-cg",
            tol=tolerance,
            max_iter=1000,
            class_weight=balance,
        ).fit(features, targets, sample_weight=weights)
        scored = present[-len(fitted.coef_) :]  # of two classes, only the second
        columns[:, scored], bias[scored] = fitted.coef_.T, fitted.intercept_
    return columns, bias


def _logreg(features: sparse.csr_array, problem: Problem, weights: Floats, seed: int) -> Arrays:
    columns, bias = logistic(features, problem.targets, len(problem.classes), weights)
    return {"weights": columns, "bias": bias}


def _tree(features: sparse.csr_array, problem: Problem, weights: Floats, seed: int) -> Arrays:
    fitted = DecisionTreeClassifier(random_state=seed)
    tree = fitted.fit(features, problem.targets, sample_weight=weights).tree_
    shares = np.zeros((tree.node_count, len(problem.classes)))
    shares[:, fitted.classes_] = tree.value[:, 0]
    return {
        "left": tree.children_left,
        "right": tree.children_right,
        "feature": tree.feature,
        "cut": tree.threshold,
        "shares": shares,
    }
