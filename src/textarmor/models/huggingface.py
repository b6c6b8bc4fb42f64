"""Hugging Face classifiers, by name or as objects."""

import copy
from typing import Any

import torch

from textarmor.core.errors import InputError
from textarmor.models.network import NetworkModel
from textarmor.runtime import hub
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords


def from_name(name: str, device: torch.device) -> NetworkModel:
    config = hub.load_config(name)
    _check_head(name, (config.architectures or ["ForSequenceClassification"])[0], config)
    network = hub.load_network("AutoModelForSequenceClassification", name)
    return _adapt(name, network, hub.load_tokenizer(name), device)


def from_objects(network: Any, tokenizer: Any | None, device: torch.device) -> NetworkModel:
    """Works on a copy, so the caller's network keeps its device and mode."""
    name = network.name_or_path or type(network).__name__
    _check_head(name, type(network).__name__, network.config)
    return _adapt(name, copy.deepcopy(network), tokenizer or hub.load_tokenizer(name), device)


def _adapt(name: str, network: Any, tokenizer: Any, device: torch.device) -> NetworkModel:
    labels = [str(label) for _, label in sorted(network.config.id2label.items())]
    return NetworkModel(name, labels, Encoder(network, Subwords(tokenizer, network), device))


def _check_head(name: str, architecture: str, config: Any) -> None:
    if not architecture.endswith("ForSequenceClassification"):
        problem = f"is a {architecture}, which has no trained head for classifying texts"
    elif config.problem_type == "multi_label_classification":
        problem = "has a multi-label (sigmoid) head, whose classes do not exclude each other"
    elif config.problem_type == "regression" or config.num_labels < 2:
        problem = "has a regression or single-output (sigmoid) head"
    else:
        return
    raise InputError(
        f"{name} {problem}. Give a model that picks one class, or a function from texts to "
        "probabilities that sum to 1."
    )
