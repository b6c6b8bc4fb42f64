"""Accuracy, precision, recall, F1 and PR-AUC."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
lazy from scipy import sparse

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.records import Interval
from textarmor.stats.intervals import Statistics, bootstrap, rates, wilson
from textarmor.tasks.classification.calibration import ece
from textarmor.tasks.classification.figures import ClassFigures, Classification
from textarmor.tasks.classification.model import Predictions

_OVERALL = ("precision", "recall", "f1", "pr_auc", "ece")

type _Counts = Ints | Floats


def class_indices(names: Sequence[str], labels: Sequence[str]) -> Ints:
    """The place of each name among the labels."""
    index = {label: i for i, label in enumerate(labels)}
    return np.array([index[name] for name in names], dtype=np.int64)


def confusion(truth: Ints, decisions: Ints, classes: int) -> Ints:
    """The confusion matrix: counts by true class, then by decided class."""
    return np.bincount(truth * classes + decisions, minlength=classes**2).reshape(classes, classes)


def macro_scores(counts: Ints) -> dict[str, float]:
    """Precision, recall and F1 from a confusion matrix, as means over the classes with rows."""
    by_class = _scores(counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0))
    return {name: float(np.nanmean(values)) for name, values in by_class.items()}


def classification(truth: Ints, predictions: Predictions, labels: Sequence[str]) -> Classification:
    """A classifier's figures on labelled rows, with their intervals."""
    present = np.unique(truth)
    statistics = _statistics(truth, predictions, len(labels))
    values, intervals = bootstrap(statistics, len(truth), passes=len(present))
    if len(present) == 1:  # with nothing to rank below the class, any scores would be perfect
        values = {name: None if "pr_auc" in name else value for name, value in values.items()}
        intervals = {name: bounds for name, bounds in intervals.items() if "pr_auc" not in name}
    answered = predictions.answered
    counts = confusion(truth[answered], predictions.decisions[answered], len(labels))
    right = int(counts.trace())
    overall_intervals = {name: intervals[name] for name in _OVERALL if name in intervals}
    return Classification.model_validate(
        {
            **{name: values[name] for name in _OVERALL},
            "accuracy": right / len(truth),
            "intervals": {"accuracy": wilson(right, len(truth)), **overall_intervals},
            "per_class": {
                label: _class_figures(index, truth, counts, values, intervals)
                for index, label in enumerate(labels)
            },
            "confusion": counts.tolist(),
        }
    )


def _statistics(truth: Ints, predictions: Predictions, classes: int) -> Statistics:
    """The figures that are bootstrapped. That of one class is named like "f1 2"."""
    correct = predictions.right(truth)
    answered = predictions.answered
    confidence = predictions.confidence
    present = np.unique(truth)
    one_hot = sparse.eye_array(classes, format="csr")[:, present]
    actual = one_hot[truth]
    predicted = one_hot[predictions.decisions]
    areas = [_average_precision(truth == c, predictions.probabilities[:, c]) for c in present]

    def statistics(weights: Floats) -> dict[str, Floats]:
        hits = (weights * correct) @ actual
        by_class = _scores(hits, weights @ actual, (weights * answered) @ predicted)
        by_class["pr_auc"] = np.stack([area(weights) for area in areas], axis=1)
        figures = {name: np.nanmean(values, axis=1) for name, values in by_class.items()}
        for name in ("f1", "pr_auc"):
            figures |= {f"{name} {c}": by_class[name][:, i] for i, c in enumerate(present)}
        return figures | {"ece": ece(weights, confidence, correct)}

    return statistics


def _class_figures(
    index: int,
    truth: Ints,
    counts: Ints,
    values: Mapping[str, float | None],
    intervals: Mapping[str, Interval],
) -> ClassFigures:
    """One class's rates from the confusion matrix, and its other figures from the bootstrap."""
    hits = counts[index, index]
    rows = int((truth == index).sum())
    predicted = int(counts[:, index].sum())
    shares, bounds = rates(precision=(hits, predicted), recall=(hits, rows))
    for name in ("f1", "pr_auc"):
        key = f"{name} {index}"
        shares[name] = values.get(key)
        if key in intervals:
            bounds[name] = intervals[key]
    return ClassFigures(rows=rows, intervals=bounds, **shares)


def _scores(hits: _Counts, actual: _Counts, predicted: _Counts) -> dict[str, Floats]:
    """Each class's precision, recall and F1. They are NaN for a class that has no rows."""
    rows = np.where(actual > 0, actual, np.nan)
    return {
        "precision": np.where(actual > 0, hits / np.maximum(predicted, 1), np.nan),
        "recall": hits / rows,
        "f1": 2 * hits / (rows + predicted),
    }


def _average_precision(positive: Masks, scores: Floats) -> Callable[[Floats], Floats]:
    """PR-AUC as a function of row weights. The ranking is worked out once."""
    levels = np.unique(-scores[positive])
    # The first threshold that each row passes. A row below them all falls in a spare last column.
    passed = sparse.eye_array(len(levels) + 1, format="csr")[np.searchsorted(levels, -scores)]
    passed_positives = passed.multiply(positive[:, None]).tocsr()

    def area(weights: Floats) -> Floats:
        gained = weights @ passed_positives
        precision = np.nan_to_num(gained.cumsum(axis=1) / (weights @ passed).cumsum(axis=1))
        areas: Floats = (gained * precision).sum(axis=1) / gained.sum(axis=1)
        return areas

    return area
