"""The adapter for a model behind a URL."""

from dataclasses import replace

from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import MultiLabelModel
lazy from textarmor.models.adapters.served import open_served


def recognises(request: Request) -> bool:
    """Whether the source is an HTTP or HTTPS address."""
    source = request.source
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def open_model(request: Request) -> Model:
    """A client for the server. Few servers state their task, so the data may tell it."""
    options = request.options
    if request.data and request.data.task == MultiLabelModel.task:
        options = replace(options, multi_label=True)
    return open_served(str(request.source), options, request.known)
