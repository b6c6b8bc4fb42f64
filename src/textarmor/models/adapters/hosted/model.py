"""What every model behind a URL has, whatever its task."""

from collections.abc import Callable, Sequence

from textarmor.core.input import Text
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters.hosted.client import Client


class HostedModel(Model):
    """A model whose texts go through a client."""

    client: Client


def is_hosted(model: Model) -> bool:
    """Whether each of its answers is a request to a server, which may cost money."""
    return isinstance(model.unwrap(), HostedModel)


def in_requests(model: Model, ask: Callable[[Sequence[Text]], None], texts: Sequence[Text]) -> None:
    """Call `ask` on each share of the texts that one request holds. A local model takes all."""
    if isinstance(model, HostedModel):
        model.client.in_batches(ask, texts)
    else:
        ask(texts)
