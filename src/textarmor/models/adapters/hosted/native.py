"""The protocol that `serve` speaks."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, JsonValue

from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.core.verdicts import ACCEPT, VERDICTS
from textarmor.data.labels import label_key
from textarmor.models.adapters.answers import checked_probabilities, decided, guess_classes
from textarmor.models.adapters.hosted.address import Address, checked_url
from textarmor.models.adapters.hosted.classifier import HostedClassifier
from textarmor.models.adapters.hosted.client import PROBE, Client
from textarmor.models.options import ModelOptions
from textarmor.tasks.classification.model import Predictions
from textarmor.tasks.model import Model


class _Reply(BaseModel):
    labels: list[JsonValue] | None = None
    probabilities: list[JsonValue] | None = None
    predictions: list[JsonValue] | None = None
    verdicts: list[str | None] | None = None
    guarded: bool | None = None

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.labels or ()]


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The model at `/predict` under the URL's path, even if that ends in `/v1`."""
    parts = checked_url(url)
    path = (parts.path or "").rstrip("/")
    root = path.removesuffix("/predict")
    if root == path:
        parts = parts._replace(path=f"{root}/predict")
    return NativeModel(Client(Address(parts, root), options), options.label_names, known)


class NativeModel(HostedClassifier):
    """A server whose replies have probabilities, predictions or both, and perhaps verdicts."""

    reads_pairs = True

    def __init__(self, client: Client, labels: Sequence[str], known: Sequence[str]) -> None:
        self.client = client
        self.name = client.name
        first = client.post({"texts": [PROBE]}, _Reply)
        names = first.classes or labels or guess_classes(self.name, self._answers(first, 1), known)
        self.labels = tuple(names)
        self.own_labels = self.labels
        """Its replies keep these names if the user renames its classes."""
        self.guarded = bool(first.verdicts) if first.guarded is None else first.guarded
        self._read(first, 1)

    def _classify(self, texts: Sequence[Text]) -> Predictions:
        return self._read(self.client.post({"texts": texts}, _Reply), len(texts))

    def _read(self, reply: _Reply, count: int) -> Predictions:
        names = self._classes(reply)
        columns = decided(self.name, names, self.own_labels)
        decisions = None
        if reply.predictions is not None or not reply.probabilities:
            decisions = columns[decided(self.name, self._answers(reply, count), names)]
        if reply.probabilities:
            given = checked_probabilities(self.name, reply.probabilities, count, len(names))
            probabilities = given[:, np.argsort(columns)]
        else:
            probabilities = np.eye(len(names))[decisions]
        predictions = Predictions.of(probabilities, decisions)
        if reply.verdicts:
            predictions.verdicts[:] = self._verdicts(reply.verdicts, count)
        return predictions

    def _classes(self, reply: _Reply) -> Sequence[str]:
        """The model's classes in this reply's order."""
        names = reply.classes or self.own_labels
        if sorted(map(label_key, names)) != sorted(map(label_key, self.own_labels)):
            raise InputError(
                f"{self.name} first had the classes {listing(self.own_labels)}, and now has "
                f"{listing(names)}. Serve one model at this address."
            )
        return names

    def _answers(self, reply: _Reply, count: int) -> list[str]:
        if reply.predictions is None or len(reply.predictions) != count:
            raise self.client.wrong_shape("it lacks one of “predictions” for each text")
        return [str(answer) for answer in reply.predictions]

    def _verdicts(self, names: Sequence[str | None], count: int) -> list[int]:
        if len(names) != count or not set(names) <= {*VERDICTS, None}:
            raise InputError(f"{self.name} must give each text one of {', '.join(VERDICTS)}.")
        return [VERDICTS.index(name) if name else ACCEPT for name in names]
