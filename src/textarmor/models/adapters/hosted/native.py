"""The protocol that `serve` speaks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import BaseModel, JsonValue, RootModel

from textarmor.core.arrays import Masks
from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.core.verdicts import ACCEPT, VERDICTS
from textarmor.data.labels import label_key
from textarmor.models.adapters.answers import (
    checked_independent,
    checked_probabilities,
    decided,
    guess_classes,
)
from textarmor.models.adapters.hosted.address import Address, checked_url
from textarmor.models.adapters.hosted.classifier import HostedClassifier
from textarmor.models.adapters.hosted.client import PROBE, Client, Rejected
from textarmor.models.adapters.hosted.multilabel import HostedMultiLabel
from textarmor.models.options import ModelOptions
from textarmor.tasks.classification.model import Predictions
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import LabelPredictions

_TOO_FEW = "it lacks one of “predictions” for each text"
_LabelLists = RootModel[list[list[str]]]


class _Reply(BaseModel):
    labels: list[JsonValue] | None = None
    probabilities: list[JsonValue] | None = None
    predictions: list[JsonValue] | None = None
    verdicts: list[str | None] | None = None
    guarded: bool | None = None

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.labels or ()]

    @property
    def has_label_lists(self) -> bool:
        return any(isinstance(prediction, list) for prediction in self.predictions or ())

    @property
    def is_guarded(self) -> bool:
        return bool(self.verdicts) if self.guarded is None else self.guarded

    def answering(self, rows: Sequence[int], names: Sequence[str]) -> _Reply:
        """The reply with the first class in these rows, so that they pass the usual checks."""
        if not rows:
            return self
        first_class: JsonValue = [int(index == 0) for index in range(len(names))]
        predictions = [names[0] if label is None else label for label in self.predictions or ()]
        given = enumerate(self.probabilities or ())
        probabilities = [first_class if row in rows else values for row, values in given]
        return self.model_copy(update={"predictions": predictions, "probabilities": probabilities})


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The model at `/predict` under the URL's path, even if that ends in `/v1`."""
    parts = checked_url(url)
    path = (parts.path or "").rstrip("/")
    root = path.removesuffix("/predict")
    if root == path:
        parts = parts._replace(path=f"{root}/predict")
    client = Client(Address(parts, root), options)
    first = _first_reply(client)
    if first.has_label_lists or (options.multi_label and not first.predictions):
        return _multi_label_model(client, first, first.classes or options.label_names or known)
    labels = first.classes or options.label_names
    if not labels:
        labels = guess_classes(client.name, _answers(client, first, 1), known)
    return NativeModel(client, first, labels)


def _first_reply(client: Client) -> _Reply:
    """The reply to one text, or to a pair if the server says that its model reads pairs."""
    try:
        return client.post({"texts": [PROBE]}, _Reply)
    except Rejected as error:
        if "This model reads pairs" not in error.message:
            raise
    return client.post({"texts": [(PROBE, PROBE)]}, _Reply)


class NativeModel(HostedClassifier):
    """A server whose replies have probabilities, predictions or both, and perhaps verdicts."""

    reads_pairs = True

    def __init__(self, client: Client, first: _Reply, labels: Sequence[str]) -> None:
        self.client = client
        self.name = client.name
        self.labels = tuple(labels)
        self.own_labels = self.labels
        """Its replies keep these names if the user renames its classes."""
        self.guarded = first.is_guarded
        self._read(first, 1)

    def _classify(self, texts: Sequence[Text]) -> Predictions:
        return self._read(self.client.post({"texts": texts}, _Reply), len(texts))

    def _read(self, reply: _Reply, count: int) -> Predictions:
        """A prediction of null is no label. As in a local chat model, its probabilities are 0."""
        names = _reply_order(self.client, reply, self.own_labels)
        unanswered = [row for row, label in enumerate(reply.predictions or ()) if label is None]
        predictions = self._read_answered(reply.answering(unanswered, names), count)
        predictions.probabilities[unanswered] = 0
        return replace(
            Predictions.of(predictions.probabilities, predictions.decisions),
            verdicts=predictions.verdicts,
        )

    def _read_answered(self, reply: _Reply, count: int) -> Predictions:
        names = _reply_order(self.client, reply, self.own_labels)
        columns = decided(self.name, names, self.own_labels)
        decisions = None
        if reply.predictions is not None or not reply.probabilities:
            decisions = columns[decided(self.name, _answers(self.client, reply, count), names)]
        if reply.probabilities:
            given = checked_probabilities(self.name, reply.probabilities, count, len(names))
            probabilities = given[:, np.argsort(columns)]
        else:
            probabilities = np.eye(len(names))[decisions]
        predictions = Predictions.of(probabilities, decisions)
        predictions.verdicts[:] = _verdicts(self.client, reply, count)
        return predictions


def _multi_label_model(client: Client, first: _Reply, labels: Sequence[str]) -> Model:
    if not labels:
        raise InputError(f"{client.name} does not name its labels. Give them with --labels.")
    _read_label_sets(client, labels, first, 1)
    model = HostedMultiLabel(client, labels, partial(_label, client, labels), reads_pairs=True)
    model.guarded = first.is_guarded
    model.takes_threshold = bool(first.probabilities)
    return model


def _label(client: Client, labels: Sequence[str], texts: Sequence[Text]) -> LabelPredictions:
    return _read_label_sets(client, labels, client.post({"texts": texts}, _Reply), len(texts))


def _read_label_sets(
    client: Client, labels: Sequence[str], reply: _Reply, count: int
) -> LabelPredictions:
    """The server's own predictions decide, since it does not state its thresholds."""
    names = _reply_order(client, reply, labels)
    order = np.argsort(decided(client.name, names, labels))
    decisions = None
    if reply.predictions is not None or not reply.probabilities:
        decisions = _switched_on(client, reply, count, names)[:, order]
    if decisions is None or reply.probabilities:
        given = checked_independent(client.name, reply.probabilities, count, len(names))
        predictions = LabelPredictions.of(given[:, order], decisions)
    else:
        predictions = LabelPredictions.of(decisions.astype(float), decisions)
    predictions.verdicts[:] = _verdicts(client, reply, count)
    return predictions


def _switched_on(client: Client, reply: _Reply, count: int, names: Sequence[str]) -> Masks:
    """Whether each text's list of predictions holds each of the names."""
    lists = client.checked(reply.predictions, _LabelLists).root
    if len(lists) != count:
        raise client.wrong_shape(_TOO_FEW)
    is_on = np.zeros((count, len(names)), dtype=bool)
    for row, predicted in zip(is_on, lists, strict=True):
        row[decided(client.name, predicted, names).astype(int)] = True
    return is_on


def _reply_order(client: Client, reply: _Reply, labels: Sequence[str]) -> Sequence[str]:
    """The model's labels in this reply's order."""
    names = reply.classes or labels
    if sorted(map(label_key, names)) != sorted(map(label_key, labels)):
        raise InputError(
            f"{client.name} first had the classes {listing(labels)}, and now has "
            f"{listing(names)}. Serve one model at this address."
        )
    return names


def _answers(client: Client, reply: _Reply, count: int) -> list[str]:
    if reply.predictions is None or len(reply.predictions) != count:
        raise client.wrong_shape(_TOO_FEW)
    return [str(answer) for answer in reply.predictions]


def _verdicts(client: Client, reply: _Reply, count: int) -> list[int]:
    names = reply.verdicts or [None] * count
    if len(names) != count or not set(names) <= {*VERDICTS, None}:
        raise InputError(f"{client.name} must give each text one of {', '.join(VERDICTS)}.")
    return [VERDICTS.index(name) if name else ACCEPT for name in names]
