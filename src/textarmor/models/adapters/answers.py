"""Checking what someone else's model returned."""

from collections.abc import Iterable, Sequence

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import MAX_CLASSES, class_index, label_key

_RANGE_TOLERANCE = 1e-3  # fastText, for one, adds 1e-5 to each probability
_SUM_TOLERANCE = 0.02


def as_labels(output: object, count: int) -> list[str] | None:
    """The output as one class name or index for each text, if that is what it is."""
    if isinstance(output, str) or not isinstance(output, Iterable):
        return None
    if getattr(output, "ndim", 1) != 1:
        return None
    items = list(output.tolist() if hasattr(output, "tolist") else output)
    if len(items) != count or not all(isinstance(item, str | int | np.integer) for item in items):
        return None
    return [str(int(item) if isinstance(item, bool) else item) for item in items]


def guess_classes(name: str, answers: Sequence[str], known: Sequence[str]) -> list[str]:
    """The classes of a model that gives only labels, from some answers and the data's classes."""
    if all(answer.isdecimal() for answer in answers) and not set(answers) <= set(known):
        count = max(2, len(known), *(int(answer) + 1 for answer in answers))
        if count <= MAX_CLASSES:
            return [str(index) for index in range(count)]
    if not known:
        raise InputError(f"The model {name} gives only labels. Name all its classes with --labels.")
    spellings: dict[str, str] = {}
    for label in (*known, *answers):
        spellings.setdefault(label_key(label), label)
    return list(spellings.values())


def decided(name: str, answers: Sequence[str], labels: Sequence[str]) -> Ints:
    """The index of the class that each answer names."""
    try:
        indices = {answer: class_index(answer, labels, name) for answer in set(answers)}
    except InputError:
        raise InputError(
            f"The model {name} answered {listing(sorted(set(answers)))}, but its classes are "
            f"{listing(labels)}. Name all of them with --labels."
        ) from None
    return np.array([indices[answer] for answer in answers])


def checked_probabilities(name: str, output: object, count: int, classes: int = 0) -> Floats:
    """A model's output as a matrix of probabilities, or an error that says what it is instead.

    Args:
        name: What the error calls the model.
        output: A row for each text, or for two classes the second one's probability.
        count: The number of texts.
        classes: The number of classes, if it is known.
    """
    values = between_0_and_1(name, output, count)
    if values.size == count:
        values = np.c_[1 - values, values]
    if classes and values.shape[1] != classes:
        raise _unfit(
            name, f"the wrong shape: {values.shape[1]} probabilities a text, for {classes} classes."
        )
    if np.abs(values.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
        raise _unfit(
            name,
            "rows that do not sum to 1, as logits or a multi-label (sigmoid) head give. "
            "Data with one class for each text needs probabilities that sum to 1. For a "
            "multi-label model, give lists of labels, or columns of 0 and 1.",
        )
    return values


def checked_independent(name: str, output: object, count: int, labels: int) -> Floats:
    """A multi-label model's output as a matrix of probabilities, with a column for each label."""
    values = between_0_and_1(name, output, count)
    if values.shape != (count, labels):
        raise _unfit(
            name, f"the wrong shape: {values.shape} for {count} texts and {labels} labels."
        )
    return values


def are_exclusive(scores: Floats) -> bool:
    """Whether each row sums to 1, as classes do. A row with masked scores may sum to less."""
    if scores.size == len(scores):  # one score for each text stands for two classes
        return True
    excess = np.ma.filled(scores, 0).sum(axis=1) - 1
    is_whole = ~np.ma.getmaskarray(scores).any(axis=1)
    return bool((np.where(is_whole, np.abs(excess), excess) <= _SUM_TOLERANCE).all())


def between_0_and_1(name: str, output: object, count: int) -> Floats:
    """The output as an array with a probability, or a row of them, for each of `count` texts."""
    values = _as_array(name, output)
    if values.ndim not in (1, 2) or len(values) != count or not values.size:
        raise _unfit(
            name, f"the wrong shape: {values.shape} for {count} texts. It must be (texts, classes)."
        )
    if not np.isfinite(values).all():
        raise _unfit(name, "NaN or infinite values in place of probabilities.")
    if values.min() < -_RANGE_TOLERANCE or values.max() > 1 + _RANGE_TOLERANCE:
        raise _unfit(
            name, "values outside 0 to 1, which look like logits. Apply a softmax to them."
        )
    return values.clip(0, 1)


def _as_array(name: str, output: object) -> Floats:
    if hasattr(output, "detach"):  # a tensor
        output = output.detach().cpu().double()
    try:
        return np.asarray(output, dtype=np.float64)
    except TypeError, ValueError:
        raise _unfit(
            name,
            f"the wrong shape or type: {repr(output)[:60]}. It must return one row of "
            "probabilities for each text.",
        ) from None


def _unfit(name: str, what: str) -> InputError:
    return InputError(f"The model {name} returned {what}")
