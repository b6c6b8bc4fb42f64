"""The adapter for a model that is open already, such as one from `load_model`."""

import copy
from typing import cast

from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model


def recognises(request: Request) -> bool:
    """Whether the source is one of our own model objects."""
    return isinstance(request.source, Model)


def open_model(request: Request) -> Model:
    """A shallow copy, so that one call's labels and threshold stay out of the caller's model."""
    return copy.copy(cast(Model, request.source))
