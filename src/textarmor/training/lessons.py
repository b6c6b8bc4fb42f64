"""What a network is taught from: classes of whole texts, or tags of their words."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.dataset import Example
from textarmor.core.model import Floats, Ints
from textarmor.core.tagger import tags_of
from textarmor.models.tagger import first_tokens, words_of
from textarmor.runtime.batching import Tokens, pad
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords

UNTAUGHT = -100


class Lesson(NamedTuple):
    tokens: Tokens
    targets: Ints
    """One class, or a tag for each token."""


class Task(ABC):
    def __init__(self, encoder: Encoder, labels: Sequence[str]) -> None:
        self.encoder = encoder
        self._index = {label: i for i, label in enumerate(labels)}

    @abstractmethod
    def lessons(self, examples: Sequence[Example]) -> list[Lesson]:
        """One for each example."""

    @abstractmethod
    def losses(self, outputs: Tensor, lessons: Sequence[Lesson]) -> Tensor:
        """One for each lesson."""


class Classifying(Task):
    def __init__(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> None:
        super().__init__(encoder, labels)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=encoder.device)

    def lessons(self, examples: Sequence[Example]) -> list[Lesson]:
        rows = self.encoder.tokenizer.encode([example.text for example in examples])
        targets = np.array([self._index[str(example.label)] for example in examples])
        return list(map(Lesson, rows, targets))

    def losses(self, outputs: Tensor, lessons: Sequence[Lesson]) -> Tensor:
        targets = torch.from_numpy(np.array([lesson.targets for lesson in lessons]))
        return functional.cross_entropy(
            outputs.float(), targets.to(outputs.device), self._weights, reduction="none"
        )


class Tagging(Task):
    _TYPICAL_WORDS = 15  # each word counts alike, however long its sentence is

    def lessons(self, examples: Sequence[Example]) -> list[Lesson]:
        assert isinstance(self.encoder.tokenizer, Subwords)
        found = []
        windows = self.encoder.tokenizer.windows([example.text for example in examples])
        for example, (window, *_) in zip(examples, windows, strict=True):
            words = words_of(example.text, tokenised=True)
            tags = [self._index.get(t, UNTAUGHT) for t in tags_of(words, example.entities or ())]
            owners, tokens = first_tokens(window, words)
            targets = np.full(len(window.spans), UNTAUGHT)
            targets[tokens] = np.array(tags)[owners]
            found.append(Lesson(window.tokens, targets))
        return found

    def losses(self, outputs: Tensor, lessons: Sequence[Lesson]) -> Tensor:
        left = self.encoder.tokenizer.pads_left
        targets = torch.from_numpy(pad([lesson.targets for lesson in lessons], UNTAUGHT, left))
        each = functional.cross_entropy(
            outputs.float().transpose(1, 2), targets.to(outputs.device), reduction="none"
        )
        return each.sum(dim=1) / self._TYPICAL_WORDS
