"""The adapter for a plain function."""

from collections.abc import Callable, Sequence
from itertools import batched
from typing import cast

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.data.options import split_names
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.answers import (
    as_labels,
    checked_probabilities,
    decided,
    guess_classes,
)
from textarmor.tasks.classification.model import Classifier, Predictions

type Function = Callable[[list[str]], object]

_BATCH = 512
_PROBES = ("hello there", "one more", "and a third")


def recognises(request: Request) -> bool:
    """Whether the source can be called."""
    return callable(request.source)


def open_model(request: Request) -> Classifier:
    """A classifier that calls the function."""
    function = cast(Function, request.source)
    labels = request.options.label_names or _owner_classes(function)
    if not labels:
        labels = _probed_classes(request.name, function, request.known)
    return FunctionModel(request.name, function, labels)


def _owner_classes(function: Function) -> list[str]:
    """The classes of the estimator that a method such as `pipeline.predict_proba` belongs to."""
    owner = getattr(function, "__self__", None)
    return split_names(getattr(owner, "classes_", ()))


def _probed_classes(name: str, function: Function, known: Sequence[str]) -> list[str]:
    """The classes that the function's answers to a few texts show."""
    output = function(list(_PROBES))
    if answers := as_labels(output, len(_PROBES)):
        return guess_classes(name, answers, known)
    width = checked_probabilities(name, output, len(_PROBES)).shape[1]
    return [str(index) for index in range(width)]


class FunctionModel(Classifier):
    """A function from a list of texts to their probabilities, or to their labels alone."""

    def __init__(self, name: str, function: Function, labels: Sequence[str]) -> None:
        self.name = name
        self.labels = tuple(labels)
        self._function = function

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        parts = [self._call(list(batch)) for batch in batched(texts, _BATCH, strict=False)]
        return Predictions.of(np.concatenate(parts))

    def _call(self, texts: list[str]) -> Floats:
        count = len(texts)
        output = self._function(texts)
        if answers := as_labels(output, count):
            return np.eye(len(self.labels))[decided(self.name, answers, self.labels)]
        return checked_probabilities(self.name, output, count, len(self.labels))
