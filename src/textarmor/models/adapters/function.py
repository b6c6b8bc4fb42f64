"""The adapter for a plain function."""

from collections.abc import Callable, Sequence
from typing import Any, cast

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

_BATCH = 512
_PROBES = ("hello there", "one more", "and a third")


def recognises(request: Request) -> bool:
    """Whether the source can be called."""
    return callable(request.source)


def open_model(request: Request) -> Classifier:
    """A classifier that calls the function."""
    function = cast(Callable[[list[str]], object], request.source)
    labels = request.options.label_names or _owner_classes(function)
    return FunctionModel(request.name, function, labels or None, request.known)


def _owner_classes(function: object) -> list[str]:
    """The classes of the estimator that a method such as `pipeline.predict_proba` belongs to."""
    owner = getattr(function, "__self__", None)
    return split_names(getattr(owner, "classes_", ()))


class FunctionModel(Classifier):
    """A function from a list of texts to their probabilities, or to their labels alone."""

    def __init__(
        self,
        name: str,
        function: Callable[[list[str]], Any],
        labels: Sequence[str] | None,
        known: Sequence[str] = (),
    ) -> None:
        self.name, self._function = name, function
        if labels is None:
            output = function(list(_PROBES))
            if answers := as_labels(output, len(_PROBES)):
                labels = guess_classes(name, answers, known)
            else:
                width = checked_probabilities(name, output, len(_PROBES)).shape[1]
                labels = [str(index) for index in range(width)]
        self.labels = tuple(labels)

    def _call(self, texts: Sequence[str]) -> Floats:
        output = self._function(list(texts))
        if answers := as_labels(output, len(texts)):
            return np.eye(len(self.labels))[decided(self.name, answers, self.labels)]
        return checked_probabilities(self.name, output, len(texts), len(self.labels))

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        parts = [self._call(texts[i : i + _BATCH]) for i in range(0, len(texts), _BATCH)]
        return Predictions.of(np.concatenate(parts))
