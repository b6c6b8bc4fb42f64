"""The adapter for a plain function."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.input import Text
from textarmor.data.labels import label_key
from textarmor.data.options import split_names
from textarmor.models.adapters.adapter import Request
from textarmor.models.adapters.answers import (
    are_exclusive,
    as_labels,
    between_0_and_1,
    decided,
    guess_classes,
)
from textarmor.models.adapters.scored import SCORED_MODELS
from textarmor.models.adapters.scores import as_matrix, in_order, scores_of_each
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model, no_pairs
from textarmor.tasks.multilabel.model import MultiLabelModel

type Function = Callable[[list[Text]], object]

_BATCH = 512
_PROBES = ("hello there", "one more", "and a third")
_PROBED_ROWS = 16


def recognises(request: Request) -> bool:
    """Whether the source can be called."""
    return callable(request.source)


def open_model(request: Request) -> Model:
    """A model that calls the function."""
    function = cast(Function, request.source)
    labels = request.options.label_names or _owner_classes(function)
    if not labels:
        labels = _probed_classes(request.name, function, request.known)
    scorer = FunctionScorer(request.name, function, labels)
    return SCORED_MODELS[_task(request, scorer)](request.name, labels, scorer)


def _task(request: Request, scorer: FunctionScorer) -> str:
    """The function's task: classification if the data has classes, or else what its scores fit."""
    data = request.data
    if data is None:
        scores = _probed(scorer)
    elif data.labels:
        return Classifier.task
    else:
        scores = scorer.preview(data.inputs[:_PROBED_ROWS])
    return Classifier.task if are_exclusive(scores) else MultiLabelModel.task


def _owner_classes(function: Function) -> list[str]:
    """The classes of the estimator that a method such as `pipeline.predict_proba` belongs to."""
    owner = getattr(function, "__self__", None)
    return split_names(getattr(owner, "classes_", ()))


def _probed[Output](function: Callable[[list[Text]], Output]) -> Output:
    """The function's output for a few texts, or for pairs of them if it fails on single ones."""
    try:
        return function(list(_PROBES))
    except Exception:  # the user's code
        with suppress(Exception):
            return function([(text, text) for text in _PROBES])
        raise


def _probed_classes(name: str, function: Function, known: Sequence[str]) -> list[str]:
    """The classes that the function's answers to a few texts show."""
    output = _probed(function)
    if answers := as_labels(output, len(_PROBES)):
        return guess_classes(name, answers, known)
    if rows := scores_of_each(output, len(_PROBES)):
        names = in_order({label for row in rows for label in row})
        is_top_only = len(rows[0]) == 1 or set(map(label_key, names)) < set(map(label_key, known))
        return guess_classes(name, names, known) if is_top_only else names
    values = between_0_and_1(name, output, len(_PROBES))
    return [str(index) for index in range(max(2, values.size // len(_PROBES)))]


class FunctionScorer:
    """Calls a function on batches of a size that it takes, and reads its output as a matrix."""

    def __init__(self, name: str, function: Function, labels: Sequence[str]) -> None:
        self._name = name
        self._function = function
        self._labels = tuple(labels)
        self._batch_size = _BATCH
        self._largest_answered = 1
        self._previewed: dict[tuple[Text, ...], list[Floats]] = {}

    def __call__(self, texts: Sequence[Text], draft: bool = False) -> Floats:
        parts = self._previewed.pop(tuple(texts[:_PROBED_ROWS]), [])
        parts += self._in_batches(texts[sum(map(len, parts)) :])
        if any(map(np.ma.is_masked, parts)):
            return cast(Floats, np.ma.concatenate(parts))
        return np.concatenate(parts)

    def preview(self, texts: Sequence[Text]) -> Floats:
        """Score the data's first texts, and keep the scores for the later call on all the data."""
        scores = self(texts)
        self._previewed = {tuple(texts): [scores]}
        return scores

    def _in_batches(self, texts: Sequence[Text]) -> Iterator[Floats]:
        """A call that may have failed for its size is tried again with half the texts."""
        size = self._batch_size
        done = 0
        while done < len(texts):
            batch = texts[done : done + size]
            try:
                scores = self._call(batch)
            except Exception:  # the user's code
                if len(batch) <= self._largest_answered:
                    raise
                size = max(len(batch) // 2, self._largest_answered)
                continue
            self._largest_answered = max(self._largest_answered, len(batch))
            done += len(batch)
            yield scores
        self._batch_size = size

    def _output(self, texts: Sequence[Text]) -> object:
        """Call the function. If it fails because it reads no pairs, the error says so."""
        try:
            return self._function(list(texts))
        except Exception as error:  # the user's code
            is_pair = isinstance(texts[0], tuple)
            if is_pair and not self._answers(_PROBES[:2]) and self._answers(_PROBES[0]):
                raise no_pairs(f"The function {self._name}") from error
            raise

    def _answers(self, text: Text) -> bool:
        with suppress(Exception):  # the user's code
            self._function([text])
            return True
        return False

    def _call(self, texts: Sequence[Text]) -> Floats:
        output = self._output(texts)
        if answers := as_labels(output, len(texts)):
            return np.eye(len(self._labels))[decided(self._name, answers, self._labels)]
        if rows := scores_of_each(output, len(texts)):
            return as_matrix(self._name, rows, self._labels)
        return between_0_and_1(self._name, output, len(texts))
