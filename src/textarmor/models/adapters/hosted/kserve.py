"""The Open Inference Protocol (version 2) of KServe, MLServer and Triton."""

import json
import re
from collections.abc import Sequence
from itertools import batched
from urllib.parse import quote

from pydantic import BaseModel, Field, JsonValue

from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.models.adapters.hosted.address import Address, checked_url
from textarmor.models.adapters.hosted.classifier import Output, OutputClassifier, scores_in
from textarmor.models.adapters.hosted.client import Client
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model

_BARE_KEY = re.compile(r"(?<=[{ ])\d+(?=: )")
_ROUNDED_NOTE = (
    "The server rounds probabilities to four decimals. That hides small effects from a search, "
    "so an attacker with exact scores may do better."
)


class _Tensor(BaseModel):
    name: str = ""
    datatype: str = ""
    shape: list[int] = []
    data: list[JsonValue] = []


class _Metadata(BaseModel):
    inputs: list[_Tensor] | None = None


class _Reply(BaseModel):
    outputs: list[_Tensor] = Field(min_length=1)


def open_model(url: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The model that the URL or `--model-name` names."""
    client = Client(_address(url, options.model_name), options)
    inputs = client.get("", _Metadata).inputs or [_Tensor(name="input-0", datatype="BYTES")]
    if len(inputs) > 1 or inputs[0].datatype != "BYTES":
        raise InputError(
            f"{client.name} does not take one tensor of texts (BYTES). Serve it with its tokenizer."
        )
    return KserveModel(client, inputs[0], options.label_names, known).for_task(options.multi_label)


def _address(url: str, model_name: str | None) -> Address:
    parts = checked_url(url)
    path = (parts.path or "").rstrip("/")
    if "/v2/models/" in path:
        return Address.parse(url, "/infer")
    if not model_name:
        raise InputError("--api kserve needs --model-name, or a URL with /v2/models/NAME.")
    root = re.sub(r"/v[12](/models)?$", "", path) + f"/v2/models/{quote(model_name, safe='')}"
    return Address(parts._replace(path=f"{root}/infer"), root)


class KserveModel(OutputClassifier):
    """A classifier that takes one tensor of texts."""

    def __init__(
        self, client: Client, tensor: _Tensor, labels: Sequence[str], known: Sequence[str]
    ) -> None:
        self._input = tensor
        super().__init__(client, labels, known)

    def _classes(self, first: Output, labels: Sequence[str], known: Sequence[str]) -> Sequence[str]:
        scores = scores_in(first)
        if scores and all(abs(score - round(score, 4)) < 1e-12 for score in scores):
            self.notes += (_ROUNDED_NOTE,)
        return super()._classes(first, labels, known)

    def _request(self, texts: Sequence[Text]) -> list[Output]:
        shape = [len(texts), 1] if len(self._input.shape) == 2 else [len(texts)]
        tensor = {"name": self._input.name, "shape": shape, "datatype": "BYTES", "data": texts}
        reply = self.client.post({"inputs": [tensor]}, _Reply)
        return [self._as_output(value) for value in _values(reply.outputs, len(texts))]


def _values(tensors: Sequence[_Tensor], count: int) -> list[JsonValue]:
    """Each text's value: from a matrix of scores, from a tensor for each class, or the first."""
    scores = [tensor for tensor in tensors if tensor.datatype.startswith("FP")]
    for tensor in scores:
        if len(tensor.data) > count:
            width = len(tensor.data) // count
            return [list(row) for row in batched(tensor.data, width, strict=False)]
    if len(scores) == len(tensors) > 1:
        names = [tensor.name for tensor in tensors]
        rows = zip(*(tensor.data for tensor in tensors), strict=False)
        return [dict(zip(names, row, strict=True)) for row in rows]
    return [_decoded(value) for value in tensors[0].data]


def _decoded(value: JsonValue) -> JsonValue:
    """Scores in a string: JSON from MLServer, or `{0: 0.2, 1: 0.8}` from KServe."""
    if not isinstance(value, str) or not value.startswith(("{", "[{")):
        return value
    try:
        decoded: JsonValue = json.loads(_BARE_KEY.sub(r'"\g<0>"', value))
    except ValueError:
        return value
    return decoded
