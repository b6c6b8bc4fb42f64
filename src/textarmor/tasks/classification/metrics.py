"""Accuracy, precision, recall, F1 and PR-AUC."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textarmor.core.arrays import Floats, Ints
from textarmor.stats.intervals import bootstrap, rates, wilson
from textarmor.tasks.classification.calibration import ece
from textarmor.tasks.classification.figures import ClassFigures, Classification
from textarmor.tasks.classification.model import Predictions


def class_indices(names: Sequence[str], labels: Sequence[str]) -> Ints:
    index = {label: i for i, label in enumerate(labels)}
    return np.array([index[name] for name in names], dtype=np.int64)


def confusion(truth: Ints, decisions: Ints, classes: int) -> Ints:
    return np.bincount(truth * classes + decisions, minlength=classes**2).reshape(classes, classes)


def _scores(hits: Any, size: Any, calls: Any) -> dict[str, Floats]:
    """By class, from its right calls, its rows and all its calls. NaN for a class without rows."""
    size = np.where(size > 0, size, np.nan)
    return {
        "precision": hits / np.maximum(calls, 1) + 0 * size,
        "recall": hits / size,
        "f1": 2 * hits / (size + calls),
    }


def macro_scores(counts: Ints) -> dict[str, float]:
    """Precision, recall and F1 from a confusion matrix."""
    by_class = _scores(counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0))
    return {name: float(np.nanmean(values)) for name, values in by_class.items()}


def classification(truth: Ints, predictions: Predictions, labels: Sequence[str]) -> Classification:
    decisions, confidence = predictions.decisions, predictions.confidence
    correct = decisions == truth
    present = np.unique(truth)
    one_hot = sparse.eye_array(len(labels), format="csr")[:, present]
    actual, predicted = one_hot[truth], one_hot[decisions]
    areas = [_average_precision(truth == c, predictions.probabilities[:, c]) for c in present]

    def statistics(weights: Floats) -> dict[str, Floats]:
        hits, size, calls = (weights * correct) @ actual, weights @ actual, weights @ predicted
        by_class = _scores(hits, size, calls)
        by_class["pr_auc"] = np.stack([area(weights) for area in areas], axis=1)
        figures = {name: np.nanmean(values, axis=1) for name, values in by_class.items()}
        for name in ("f1", "pr_auc"):
            figures |= {f"{name} {c}": by_class[name][:, i] for i, c in enumerate(present)}
        return figures | {"ece": ece(weights, confidence, correct)}

    values, intervals = bootstrap(statistics, len(truth), passes=len(present))
    if len(present) == 1:  # with nothing to rank below the class, any scores would be perfect
        values = {name: None if "pr_auc" in name else value for name, value in values.items()}
        intervals = {name: bounds for name, bounds in intervals.items() if "pr_auc" not in name}
    counts = confusion(truth, decisions, len(labels))

    def of_class(c: int) -> ClassFigures:
        size = int(counts[c].sum())
        shares, bounds = rates(
            precision=(counts[c, c], int(counts[:, c].sum())), recall=(counts[c, c], size)
        )
        for name in ("f1", "pr_auc"):
            shares[name] = values.pop(f"{name} {c}", None)
            if found := intervals.pop(f"{name} {c}", None):
                bounds[name] = found
        return ClassFigures.model_validate({"rows": size, "intervals": bounds, **shares})

    per_class = {label: of_class(c) for c, label in enumerate(labels)}
    return Classification.model_validate(
        {
            **values,
            "accuracy": correct.mean(),
            "intervals": {"accuracy": wilson(int(correct.sum()), len(truth)), **intervals},
            "per_class": per_class,
            "confusion": counts.tolist(),
        }
    )


def _average_precision(positive: NDArray[np.bool_], scores: Floats) -> Callable[[Floats], Floats]:
    """PR-AUC as a function of row weights. The ranking is worked out once."""
    levels = np.unique(-scores[positive])
    # The first threshold that each row passes. A row below them all falls in a spare last column.
    passed = sparse.eye_array(len(levels) + 1, format="csr")[np.searchsorted(levels, -scores)]
    found = passed.multiply(positive[:, None]).tocsr()

    def area(weights: Floats) -> Floats:
        gained = weights @ found
        precision = np.nan_to_num(gained.cumsum(axis=1) / (weights @ passed).cumsum(axis=1))
        areas: Floats = (gained * precision).sum(axis=1) / gained.sum(axis=1)
        return areas

    return area
