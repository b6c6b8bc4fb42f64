"""vLLM's classification route."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.data.labels import label_key
from textarmor.models.adapters.hosted.address import Address
from textarmor.models.adapters.hosted.classifier import Output, OutputClassifier
from textarmor.models.adapters.hosted.client import Client
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model


class _Result(BaseModel):
    index: int
    """The text's place in the request."""
    probs: list[float] = Field(min_length=1)
    label: str | None = None
    """The name of the likeliest class."""


class _Reply(BaseModel):
    data: list[_Result]


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The classifier at `/classify`."""
    client = Client(Address.parse(url, "/classify"), options)
    return VllmModel(client, options, known).for_task(options.multi_label)


class VllmModel(OutputClassifier):
    """A classifier whose replies name only the likeliest class."""

    labels: tuple[str, ...] = ()

    def __init__(self, client: Client, options: ModelOptions, known: Sequence[str]) -> None:
        self._parameters = {"model": options.model_name} if options.model_name else {}
        self._columns: dict[str, int] = {}
        """The column of each class that a reply has named."""
        super().__init__(client, options.label_names, known)

    def _classes(self, first: Output, labels: Sequence[str], known: Sequence[str]) -> Sequence[str]:
        """Of two classes that the data names, placing one places the other."""
        if not labels and len(first) == len(known) == 2:
            for order in (known, known[::-1]):
                places = {label_key(name): column for column, name in enumerate(order)}
                if self._columns and self._columns.items() <= places.items():
                    return order
        return super()._classes(first, labels, known)

    def _request(self, texts: Sequence[Text]) -> list[Output]:
        reply = self.client.post({"input": texts, **self._parameters}, _Reply)
        results = sorted(reply.data, key=lambda result: result.index)
        for result in results:
            if result.label and len(result.probs) > 1:
                self._check_place(result.label, int(np.argmax(result.probs)))
        return [result.probs for result in results]

    def _check_place(self, name: str, column: int) -> None:
        self._columns[label_key(name)] = column
        keys = [label_key(label) for label in self.labels]
        if not name.isdecimal() and label_key(name) in keys[:column] + keys[column + 1 :]:
            raise InputError(
                f"{self.name} has {listing([name])} as class {column}, counting from 0. "
                "Give --labels in the model's order."
            )
