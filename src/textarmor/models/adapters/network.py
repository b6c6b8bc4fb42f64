"""The adapter for a Hugging Face network in memory, alone or as `(network, tokenizer)`."""

from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters import huggingface
lazy from textarmor.runtime.device import pick_device


def recognises(request: Request) -> bool:
    """Whether the source is a network of transformers, or a wrapper that passes for one."""
    network, _ = _network_and_tokenizer(request.source)
    return hasattr(network, "config") and hasattr(network, "name_or_path")


def open_model(request: Request) -> Model:
    """A model that runs a copy of the network."""
    network, tokenizer = _network_and_tokenizer(request.source)
    return huggingface.from_objects(network, tokenizer, pick_device(request.options.device))


def _network_and_tokenizer(source: object) -> tuple[object, object | None]:
    match source:
        case tuple((network, tokenizer)):
            return network, tokenizer
    return source, None
