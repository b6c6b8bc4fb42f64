"""What a network is taught from: classes of whole texts, or tags of their words."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Example
from textarmor.runtime.batching import Tokens
from textarmor.runtime.encoder import Encoder

UNTAUGHT = -100


class EncodedExample(NamedTuple):
    tokens: Tokens
    targets: Ints
    """One class, or a tag for each token."""


class Loss(ABC):
    share = 1.0
    """What one taught output counts for."""

    def __init__(self, encoder: Encoder, labels: Sequence[str]) -> None:
        self.encoder = encoder
        self._index = {label: i for i, label in enumerate(labels)}

    @abstractmethod
    def lessons(self, examples: Sequence[Example]) -> list[EncodedExample]:
        """One for each example."""

    @abstractmethod
    def losses(self, outputs: Tensor, lessons: Sequence[EncodedExample]) -> Tensor:
        """One for each lesson."""

    @abstractmethod
    def taught(self, outputs: Tensor, lessons: Sequence[EncodedExample]) -> tuple[Tensor, Tensor]:
        """The logits that have a target, and the lesson that each belongs to."""

    @abstractmethod
    def cut(self, edited: EncodedExample, original: EncodedExample, most: float) -> EncodedExample:
        """An edited lesson within the length limit."""
