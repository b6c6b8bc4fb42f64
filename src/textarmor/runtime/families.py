"""What is known about families of Hugging Face networks. An unknown one gets no shortcut."""

from typing import Any

from torch import Tensor, nn

type Network = Any
"""A PyTorch module that takes Hugging Face's arguments. Its attributes differ by family."""

NO_LIMIT = 10**9
"""Stands for the length limit of a network or tokenizer that has none."""

PADDABLE = (
    "albert",
    "bert",
    "camembert",
    "deberta",
    "deberta-v2",
    "distilbert",
    "electra",
    "gemma",
    "gpt2",
    "llama",
    "longformer",
    "mistral",
    "modernbert",
    "mpnet",
    "qwen2",
    "qwen3",
    "roberta",
    "xlm-roberta",
)
"""The families whose answers do not change when a text is padded on the right."""

_SCALED_BY_LENGTH = ("dynamic", "longrope")  # rotary positions that follow a batch's longest text


def is_transformer(network: Network) -> bool:
    """Whether the network is a Hugging Face one, and not one of our own architectures."""
    return hasattr(network, "config")


def family(network: Network) -> str | None:
    """The model type of a network that transformers itself defines. A subclass may do anything."""
    if type(network).__module__.startswith("transformers.models."):
        return str(network.config.model_type)
    return None


def _is_paddable(network: Network) -> bool:
    rotary = getattr(network.config, "rope_parameters", None) or {}
    return family(network) in PADDABLE and rotary.get("rope_type") not in _SCALED_BY_LENGTH


def attends_to_all(network: Network) -> bool:
    """Whether a decoder is known to have no window, and so may be padded even inside a text."""
    return _is_paddable(network) and getattr(network.config, "sliding_window", None) is None


def padding_id(network: Network) -> int | None:
    """The id that the network takes for padding. None if it must be given one text at a time."""
    if not _is_paddable(network):
        return None
    pad_id: int | None = network.config.pad_token_id
    return pad_id if pad_id in range(network.config.vocab_size) else None


def reserved_positions(network: Network) -> int:
    """How many positions no token gets. RoBERTa's family counts from after its padding index."""
    embeddings = getattr(network.base_model, "embeddings", None)
    index = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return 0 if index is None else int(index) + 1


def trained_length(network: Network) -> int:
    """The longest input, in tokens, that the network was made for."""
    positions = getattr(network.config, "max_position_embeddings", None)
    if positions is None or positions <= 0:
        return NO_LIMIT
    return int(positions) - reserved_positions(network)


def possible_length(network: Network) -> int:
    """The longest input that the network can run on. Only a table of positions sets a limit."""
    tables = (name for name, part in network.named_modules() if isinstance(part, nn.Embedding))
    if any("position" in name or name.endswith("wpe") for name in tables):
        return trained_length(network)
    return NO_LIMIT


def texts_first(network: Network, states: Tensor) -> Tensor:
    """Convert a network's inner states to the shape (texts, tokens, width), or back."""
    if is_transformer(network) and network.config.model_type == "xlnet":
        return states.transpose(0, 1)
    return states


def class_names(network: Network) -> list[str]:
    """The names of the network's outputs, in order."""
    return [str(label) for _, label in sorted(network.config.id2label.items())]
