"""The adapter for a model behind a URL."""

from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters.served import open_served


def recognises(request: Request) -> bool:
    """Whether the source is an HTTP or HTTPS address."""
    source = request.source
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def open_model(request: Request) -> Model:
    """A client for the server."""
    return open_served(str(request.source), request.options, request.known)
