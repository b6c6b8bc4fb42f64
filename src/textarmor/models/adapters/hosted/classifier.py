"""What the classifiers behind a URL share: batching, and reading their usual outputs."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import BaseModel, JsonValue, RootModel

from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.data.labels import label_key
from textarmor.models.adapters.answers import (
    are_exclusive,
    between_0_and_1,
    checked_independent,
    checked_probabilities,
    decided,
    guess_classes,
)
from textarmor.models.adapters.hosted.client import PROBE, Client
from textarmor.models.adapters.hosted.model import HostedModel
from textarmor.models.adapters.hosted.multilabel import HostedMultiLabel
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import LabelPredictions

type Output = str | dict[str, float] | list[float]
"""For one text: its label, the probabilities of some labels, or those of all in their order."""

_INDEPENDENT_NOTE = "The server does not state its task. Its scores are read as independent labels."
_NUMBERED = re.compile(r"(?:LABEL_)?(\d+)")


class LabelScore(BaseModel):
    """A label and its probability, as Hugging Face's pipelines give them."""

    label: str
    score: float


_LabelScores = RootModel[list[LabelScore]]
_Row = RootModel[list[float]]
_Columns = RootModel[dict[str, float]]


def by_label(scores: Iterable[LabelScore]) -> dict[str, float]:
    """Such scores as an output."""
    return {each.label: each.score for each in scores}


def scores_in(output: Output) -> list[float]:
    """The output's probabilities. A bare label has none."""
    if isinstance(output, str):
        return []
    return list(output.values()) if isinstance(output, dict) else output


class HostedClassifier(HostedModel, Classifier):
    """A classifier behind a URL. A wire format says how one batch is classified."""

    reads_pairs = False

    @abstractmethod
    def _classify(self, texts: Sequence[Text]) -> Predictions:
        """Send one request. Several threads call this at once."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return Predictions.joined(self.client.in_batches(self._classify, texts))

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(texts if self.reads_pairs else self.single(texts), draft)


class OutputClassifier(HostedClassifier):
    """A hosted classifier whose reply has an `Output` for each text."""

    def __init__(self, client: Client, labels: Sequence[str], known: Sequence[str]) -> None:
        """`labels` are the user's names for the classes, and `known` are the data's."""
        self.client = client
        self.name = client.name
        (self._first,) = self._outputs([PROBE])
        self.labels = tuple(self._classes(self._first, labels, known))
        self.own_labels = self.labels
        """Its replies keep these names if the user renames its classes."""

    def for_task(self, multi_label: bool) -> Model:
        """Itself, or a multi-label model if its scores do not sum to 1 or the user says so."""
        scores = np.array([scores_in(self._first)])
        if scores.size < 2 or (are_exclusive(scores) and not multi_label):
            self._read([self._first])
            return self
        between_0_and_1(self.name, scores, 1)
        model = HostedMultiLabel(
            self.client, self.labels, self._label, reads_pairs=self.reads_pairs
        )
        model.notes = (*self.notes, _INDEPENDENT_NOTE)
        return model

    @abstractmethod
    def _request(self, texts: Sequence[Text]) -> Sequence[Output]:
        """Send one request, and take each text's output from the reply."""

    def _classify(self, texts: Sequence[Text]) -> Predictions:
        return self._read(self._outputs(texts))

    def _label(self, texts: Sequence[Text]) -> LabelPredictions:
        rows = [self._probabilities(output, exclusive=False) for output in self._outputs(texts)]
        width = len(self.own_labels)
        return LabelPredictions.of(checked_independent(self.name, rows, len(texts), width))

    def _outputs(self, texts: Sequence[Text]) -> Sequence[Output]:
        outputs = self._request(texts)
        if len(outputs) != len(texts) or not all(outputs):
            answered = sum(map(bool, outputs))
            raise self.client.wrong_shape(f"{answered} answers for {len(texts)} texts")
        return outputs

    def _as_output(self, value: JsonValue) -> Output:
        """For a format that leaves the form of a prediction to the model."""
        match value:
            case str():
                return value
            case int():
                return str(int(value))
            case float() if value > 1 and value.is_integer():
                return str(int(value))
            case float():
                return [value]
            case {"label": str() | int() as label, "score": int() | float() as score}:
                return {str(label): score}
            case [{"label": _, "score": _}, *_]:
                return by_label(self.client.checked(value, _LabelScores).root)
            case list():
                return self.client.checked(value, _Row).root
            case dict() if len(value) == 1:  # a data frame with one column
                return self._as_output(*value.values())
        return self.client.checked(value, _Columns).root

    def _classes(self, first: Output, labels: Sequence[str], known: Sequence[str]) -> Sequence[str]:
        """The classes in order, from the first output."""
        if isinstance(first, list):
            return [str(index) for index in range(max(2, len(first)))]
        if isinstance(first, str):
            return labels or guess_classes(self.name, [_unprefixed(first)], known)
        if len(first) > 1:
            return self._ordered(list(first), labels)
        top = _unprefixed(*first)
        if label_key(top) not in map(label_key, known) and not top.isdecimal():
            known = ()  # the data's labels are not the model's, so they do not count its classes
        classes = labels or guess_classes(self.name, [top], known)
        if len(classes) > 2:
            self.notes += (
                "The server scores only its top class. The other classes share the rest equally.",
            )
        return classes

    def _ordered(self, names: Sequence[str], labels: Sequence[str]) -> Sequence[str]:
        """Names that came sorted by score: by their numbers, as the user has them, or A to Z."""
        if all(map(_NUMBERED.fullmatch, names)):
            return sorted(names, key=lambda name: int(_unprefixed(name)))
        if sorted(map(label_key, names)) == sorted(map(label_key, labels)):
            return labels
        ordered = sorted(names, key=label_key)
        self.notes += (f"The server gives its classes no order, so it is {listing(ordered)}.",)
        return ordered

    def _read(self, outputs: Sequence[Output]) -> Predictions:
        rows = [self._probabilities(output, exclusive=True) for output in outputs]
        checked = checked_probabilities(self.name, rows, len(rows), len(self.own_labels))
        return Predictions.of(checked)

    def _probabilities(self, output: Output, *, exclusive: bool) -> list[float]:
        """Exclusive classes that the output leaves out share what is left. Other labels get 0."""
        if isinstance(output, list):
            return output
        scores = {output: 1.0} if isinstance(output, str) else output
        names = [name if name in self.own_labels else _unprefixed(name) for name in scores]
        columns = decided(self.name, names, self.own_labels)
        if len(set(columns)) < len(names):
            raise InputError(f"{self.name} scores a class twice: {listing(names)}.")
        left_over = max(0, 1 - sum(scores.values())) if exclusive else 0
        left_out = max(1, len(self.own_labels) - len(scores))
        row = np.full(len(self.own_labels), left_over / left_out)
        row[columns] = list(scores.values())
        return list(row)


def _unprefixed(name: str) -> str:
    """`LABEL_3`, which Hugging Face calls a class without a name, as `3`."""
    numbered = _NUMBERED.fullmatch(name)
    return numbered[1] if numbered else name
