"""Checking what someone else's model returned."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import MAX_CLASSES, class_index, label_key


def as_labels(output: Any, count: int) -> list[str] | None:
    """The output as one class name or index for each text, if that is what it is."""
    if (
        isinstance(output, str)
        or not hasattr(output, "__iter__")
        or getattr(output, "ndim", 1) != 1
    ):
        return None
    items = list(output.tolist() if hasattr(output, "tolist") else output)
    named = len(items) == count and all(isinstance(i, str | int | np.integer) for i in items)
    return [str(int(i) if isinstance(i, bool) else i) for i in items] if named else None


def guess_classes(name: str, answers: Sequence[str], known: Sequence[str]) -> list[str]:
    """The classes of a model that gives only labels, from some answers and the data's classes."""
    if all(answer.isdecimal() for answer in answers) and not {*answers} <= {*known}:
        count = max(2, len(known), *(int(answer) + 1 for answer in answers))
        if count <= MAX_CLASSES:
            return [str(i) for i in range(count)]
    if not known:
        raise InputError(f"The model {name} gives only labels. Name all its classes with --labels.")
    spelt: dict[str, str] = {}
    for label in (*known, *answers):
        spelt.setdefault(label_key(label), label)
    return list(spelt.values())


def decided(name: str, answers: Sequence[str], labels: Sequence[str]) -> Ints:
    try:
        index = {answer: class_index(answer, labels, name) for answer in set(answers)}
    except InputError:
        raise InputError(
            f"The model {name} answered {listing(sorted(set(answers)))}, but its classes are "
            f"{listing(labels)}. Name all of them with --labels."
        ) from None
    return np.array([index[answer] for answer in answers])


def checked_probabilities(name: str, output: Any, count: int, classes: int = 0) -> Floats:
    """A model's output as a matrix of probabilities, or an error that says what it is instead."""

    def refuse(what: str) -> InputError:
        return InputError(f"The model {name} returned {what}")

    if hasattr(output, "detach"):
        output = output.detach().cpu().double()
    try:
        values = np.asarray(output, dtype=np.float64)
    except TypeError, ValueError:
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
    if classes and values.shape[1] != classes:
        raise refuse(
            f"the wrong shape: {values.shape[1]} probabilities a text, for {classes} classes."
        )
    if np.abs(values.sum(axis=1) - 1).max() > 0.02:
        raise refuse(
            "rows that do not sum to 1, as logits or a multi-label (sigmoid) head give. "
            "It must return the probabilities of classes that exclude each other."
        )
    return values
