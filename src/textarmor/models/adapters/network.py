"""The adapter for a Hugging Face network in memory, alone or as `(network, tokenizer)`."""

import copy

lazy from transformers import PreTrainedTokenizerBase

from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters import huggingface
lazy from textarmor.runtime import hub
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.runtime.families import Network


def recognises(request: Request) -> bool:
    """Whether the source is a network of transformers, or a wrapper that passes for one."""
    network, _ = network_and_tokenizer(request.source)
    return hasattr(network, "config") and hasattr(network, "name_or_path")


def open_model(request: Request) -> Model:
    """A model that runs a copy of the network, so that the caller's keeps its device and mode."""
    device = pick_device(request.options.device)
    network, tokenizer = network_and_tokenizer(request.source)
    name = huggingface.name_of(network)
    task = huggingface.task_of_config(name, huggingface.architecture_of(network), network.config)
    tokenizer = tokenizer or hub.load_tokenizer(name)
    return huggingface.network_model(name, task, copy.deepcopy(network), tokenizer, device)


def network_and_tokenizer(source: object) -> tuple[Network, PreTrainedTokenizerBase | None]:
    """The two parts of a pair, or else the source as a network without a tokenizer."""
    if isinstance(source, tuple) and len(source) == 2:
        return source
    return source, None
