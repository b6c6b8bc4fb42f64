"""MLflow's scoring server."""

from collections.abc import Sequence

from pydantic import BaseModel, JsonValue

from textarmor.core.input import Text
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.adapters.hosted.classifier import Output, OutputClassifier
from textarmor.models.adapters.hosted.client import Client
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model


class _Reply(BaseModel):
    predictions: list[JsonValue]


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The classifier at `/invocations`."""
    client = Client(Address.parse(url, "/invocations"), options)
    return MlflowModel(client, options.label_names, known).for_task(options.multi_label)


class MlflowModel(OutputClassifier):
    """A classifier that answers with whatever its `predict` returns, which is often a label."""

    def _request(self, texts: Sequence[Text]) -> list[Output]:
        reply = self.client.post({"inputs": texts}, _Reply)
        return [self._as_output(value) for value in reply.predictions]
