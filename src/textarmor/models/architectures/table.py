"""The architectures by name. A file is imported only when its architecture is asked for."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path

from textarmor.core.errors import InputError, listing
from textarmor.core.options import Location
from textarmor.models.architectures.architecture import Architecture
lazy from textarmor.models.architectures.bayes_lstm import BAYES_LSTM
lazy from textarmor.models.architectures.cnn import CNN
lazy from textarmor.models.architectures.logreg import LOGREG
lazy from textarmor.models.architectures.mlp import MLP, REGULARISED_MLP
lazy from textarmor.models.architectures.recurrent import GRU, LSTM
lazy from textarmor.models.architectures.transformer import (
    BERT,
    DISTILBERT_LORA,
    ROBERTA,
    Transformer,
)
lazy from textarmor.models.architectures.tree import TREE
lazy from textarmor.models.architectures.votes import VOTES
lazy from textarmor.runtime import hub

ARCHITECTURES: dict[str, Callable[[], Architecture]] = {
    "logreg": lambda: LOGREG,
    "tree": lambda: TREE,
    "mlp": lambda: MLP,
    "mlp-reg": lambda: REGULARISED_MLP,
    "cnn": lambda: CNN,
    "lstm": lambda: LSTM,
    "gru": lambda: GRU,
    "bayes-lstm": lambda: BAYES_LSTM,
    "votes": lambda: VOTES,
    "distilbert-lora": lambda: DISTILBERT_LORA,
    "bert": lambda: BERT,
    "roberta": lambda: ROBERTA,
}


def architecture_of(name: str) -> Architecture:
    """One of ours. Any other name is taken for a Hugging Face encoder, without looking it up."""
    if name in ARCHITECTURES:
        return ARCHITECTURES[name]()
    return Transformer(name, pretrained=name)


def canonical(source: Location) -> str:
    """Our own names in lower case. A Hugging Face id stays as it is, and a path names a folder."""
    if not isinstance(source, str):
        return folder_name(source)
    lowered = source.strip().lower()
    return lowered if lowered in ARCHITECTURES else source


def folder_name(folder: Location) -> str:
    """The folder's path, spelt so that it cannot be taken for one of our architectures."""
    name = os.fspath(folder)
    return f"./{name}" if name.strip().lower() in ARCHITECTURES else name


def require_architecture(name: str) -> None:
    """Refuse a name that is neither one of ours nor that of a Hugging Face model."""
    if name in ARCHITECTURES:
        return
    try:
        hub.load_config(name)
    except InputError as error:
        if "/" in name or Path(name).exists():
            raise
        similar = get_close_matches(name, ARCHITECTURES, 1)
        hint = f" Did you mean {similar[0]}?" if similar else ""
        raise InputError(
            f"There is no architecture {name!r}.{hint} "
            f"Choose from {listing(list(ARCHITECTURES))}, or give a Hugging Face encoder's id."
        ) from error
