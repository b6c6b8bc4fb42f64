"""Hugging Face's Text Embeddings Inference, serving a sequence classifier."""

from collections.abc import Sequence

from pydantic import BaseModel, Field, RootModel
lazy from scipy.special import expit

from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.adapters.hosted.classifier import (
    LabelScore,
    Output,
    OutputClassifier,
    by_label,
)
from textarmor.models.adapters.hosted.client import Client
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model


class _Head(BaseModel):
    id2label: dict[int, str] = Field(min_length=1)


class _ModelType(BaseModel):
    classifier: _Head | None = None


class _Info(BaseModel):
    model_type: _ModelType
    max_client_batch_size: int = Field(ge=1)
    max_concurrent_requests: int
    """It counts each text of a batch as a request."""


class _Reply(RootModel[list[list[LabelScore]]]):
    pass


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The classifier, with the classes and the batch limit that the server states."""
    client = Client(Address.parse(url, "/predict"), options)
    info = client.get("/info", _Info)
    head = info.model_type.classifier
    if head is None:
        raise InputError(f"{client.name} serves embeddings or a reranker. Serve a classifier.")
    share = max(1, info.max_concurrent_requests // options.concurrency)
    client.batch_limit = min(info.max_client_batch_size, share)
    classes = [label for _, label in sorted(head.id2label.items())]
    if len(classes) == 1:  # a single sigmoid
        classes.insert(0, f"not {classes[0]}")
    return TeiModel(client, classes, options.multi_label).for_task(options.multi_label)


class TeiModel(OutputClassifier):
    """A classifier whose classes are those of the server's `/info`."""

    reads_pairs = True

    def __init__(self, client: Client, classes: Sequence[str], multi_label: bool) -> None:
        self._wants_logits = multi_label  # the server applies a softmax even to a multi-label head
        super().__init__(client, classes, ())

    def _classes(self, first: Output, labels: Sequence[str], known: Sequence[str]) -> Sequence[str]:
        return labels

    def _request(self, texts: Sequence[Text]) -> list[Output]:
        # A bare list of two texts would be read as one pair.
        inputs = [[text] if isinstance(text, str) else text for text in texts]
        body = {"inputs": inputs, "truncate": True, "raw_scores": self._wants_logits}
        rows = self.client.post(body, _Reply).root
        if self._wants_logits:
            return [{each.label: float(expit(each.score)) for each in row} for row in rows]
        return [by_label(row) for row in rows]
