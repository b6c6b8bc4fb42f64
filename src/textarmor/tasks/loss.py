"""What a network's loss must offer, and the part that all losses on whole texts share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Example
from textarmor.runtime.batching import Tokens
from textarmor.runtime.encoder import Encoder

IGNORED = -100
"""The target of an output that the loss ignores, as in PyTorch's cross-entropy."""


class EncodedExample(NamedTuple):
    """An example as a network trains on it."""

    tokens: Tokens
    targets: Ints
    """Its label in numbers, such as one class, or a tag for each token."""


class Loss(ABC):
    """How a network learns one task's labels."""

    share = 1.0
    """The weight of each output that has a target."""

    def __init__(self, encoder: Encoder, labels: Sequence[str]) -> None:
        self.encoder = encoder
        self._index = {label: i for i, label in enumerate(labels)}

    @abstractmethod
    def encode(self, examples: Sequence[Example]) -> list[EncodedExample]:
        """Each example's tokens and targets."""

    @abstractmethod
    def losses(self, outputs: Tensor, batch: Sequence[EncodedExample]) -> Tensor:
        """The loss of each example, from the network's outputs for the batch."""

    @abstractmethod
    def supervised_logits(
        self, outputs: Tensor, batch: Sequence[EncodedExample]
    ) -> tuple[Tensor, Tensor]:
        """A row of softmax logits for each output that has a target, and its example's index."""


class TextLoss[Label](Loss, ABC):
    """A loss whose targets belong to the whole text."""

    @abstractmethod
    def _encode_label(self, label: Label) -> Ints:
        """The targets of one example."""

    def encode(self, examples: Sequence[Example[Label]]) -> list[EncodedExample]:
        inputs = [example.input.with_text(example.text) for example in examples]
        tokens = self.encoder.tokenizer.encode(inputs)
        targets = [self._encode_label(example.label) for example in examples]
        return list(map(EncodedExample, tokens, targets, strict=True))

    def _targets(self, batch: Sequence[EncodedExample]) -> Tensor:
        targets = np.array([example.targets for example in batch])
        return torch.from_numpy(targets).to(self.encoder.device)
