"""The weights of the classes in training, which keep a model from ignoring the rare ones."""

from typing import Literal

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.multilabel.model import MultiLabelModel
from textarmor.tasks.task import Task

type Weighting = Literal["auto", "balanced", "none"]

_SKEWED = 4  # "auto" balances the classes once the largest is this many times the smallest
_LABEL_POWERS = {"none": 0.0, "auto": 0.5, "balanced": 1.0}
_LINEAR_LABEL_POWERS = _LABEL_POWERS | {"auto": 0.75}  # its penalty shrinks rare labels most


def class_weights(task: Task, sizes: Ints, rows: int, kind: Weighting, is_linear: bool) -> Floats:
    """A weight for each class, from the number of the `rows` that have it."""
    if task.name == Classifier.task:
        return _exclusive_classes(sizes, rows, kind)
    if task.name == MultiLabelModel.task:
        powers = _LINEAR_LABEL_POWERS if is_linear else _LABEL_POWERS
        return _separate_labels(sizes, rows, powers[kind])
    return np.ones(len(sizes))


def settled_weighting(task: Task, sizes: Ints) -> Weighting:
    """Resolve "auto" for a classifier's class sizes, so that other sizes get the same choice."""
    if task.name != Classifier.task:
        return "auto"
    return "balanced" if _is_skewed(sizes) else "none"


def _is_skewed(sizes: Ints) -> bool:
    """Whether "auto" balances classes of these sizes."""
    present = sizes[sizes > 0]
    return bool(present.max(initial=0) >= _SKEWED * present.min(initial=sizes.sum() + 1))


def _exclusive_classes(sizes: Ints, rows: int, kind: Weighting) -> Floats:
    """Weights of 1 or, if balanced, those that make the classes count alike with a mean of 1."""
    if kind == "none" or (kind == "auto" and not _is_skewed(sizes)):
        return np.ones(len(sizes))
    weights: Floats = rows / (np.count_nonzero(sizes) * np.maximum(sizes, 1))
    return weights


def _separate_labels(sizes: Ints, rows: int, power: float) -> Floats:
    """The weight of a row that has the label, where one that lacks it weighs 1.

    Full balance switches rare labels on far too often, so "auto" takes a `power` below 1.
    """
    odds_against = np.maximum(rows - sizes, 1) / np.maximum(sizes, 1)
    weights: Floats = odds_against**power
    return weights
