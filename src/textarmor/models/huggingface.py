"""Hugging Face classifiers and taggers, by name or as objects."""

import copy
from typing import Any

import torch

from textarmor.core.errors import InputError
from textarmor.models.network import NetworkModel
from textarmor.models.tagger import NetworkTagger
from textarmor.runtime import hub
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords

CLASSIFIER, TAGGER = "ForSequenceClassification", "ForTokenClassification"


def from_name(name: str, device: torch.device) -> NetworkModel | NetworkTagger:
    config = hub.load_config(name)
    head = _head(name, (config.architectures or [CLASSIFIER])[0], config)
    return _adapt(name, head, hub.load_network(f"AutoModel{head}", name), None, device)


def from_objects(
    network: Any, tokenizer: Any | None, device: torch.device
) -> NetworkModel | NetworkTagger:
    """Works on a copy, so the caller's network keeps its device and mode."""
    name = network.name_or_path or type(network).__name__
    head = _head(name, type(network).__name__, network.config)
    return _adapt(name, head, copy.deepcopy(network), tokenizer, device)


def _adapt(
    name: str, head: str, network: Any, tokenizer: Any | None, device: torch.device
) -> NetworkModel | NetworkTagger:
    labels = [str(label) for _, label in sorted(network.config.id2label.items())]
    encoder = Encoder(network, Subwords(tokenizer or hub.load_tokenizer(name), network), device)
    return (NetworkTagger if head == TAGGER else NetworkModel)(name, labels, encoder)


def _head(name: str, architecture: str, config: Any) -> str:
    if architecture.endswith(TAGGER):
        return TAGGER
    if not architecture.endswith(CLASSIFIER):
        problem = f"is a {architecture}, which has no trained head for classifying or tagging"
    elif config.problem_type == "multi_label_classification":
        problem = "has a multi-label (sigmoid) head, whose classes do not exclude each other"
    elif config.problem_type == "regression" or config.num_labels < 2:
        problem = "has a regression or single-output (sigmoid) head"
    else:
        return CLASSIFIER
    raise InputError(
        f"{name} {problem}. Give a model that picks one class, or a function from texts to "
        "probabilities that sum to 1."
    )
