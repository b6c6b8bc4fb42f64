"""Hugging Face's Inference Endpoints, running a text-classification pipeline."""

from collections.abc import Sequence

from pydantic import RootModel

from textarmor.core.input import Text
from textarmor.data.labels import MAX_CLASSES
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


class _Reply(RootModel[tuple[list[LabelScore]] | list[LabelScore] | LabelScore]):
    """Endpoints differ in how deeply they nest the scores."""

    @property
    def scores(self) -> list[LabelScore]:
        if isinstance(self.root, LabelScore):
            return [self.root]
        return self.root[0] if isinstance(self.root, tuple) else self.root


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The classifier at the endpoint's root."""
    client = Client(Address.parse(url, ""), options, batch_limit=1)
    return EndpointModel(client, options.label_names, known).for_task(options.multi_label)


class EndpointModel(OutputClassifier):
    """A pipeline that is sent one text in each request."""

    reads_pairs = True

    def _request(self, texts: Sequence[Text]) -> list[Output]:
        (text,) = texts
        inputs = text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]}
        reply = self.client.post({"inputs": inputs, "parameters": {"top_k": MAX_CLASSES}}, _Reply)
        return [by_label(reply.scores)]
