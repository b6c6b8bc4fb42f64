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
    share = 1.0
    """What one taught output counts for."""

    def __init__(self, encoder: Encoder, labels: Sequence[str]) -> None:
        self.encoder = encoder
        self._index = {label: i for i, label in enumerate(labels)}

    @abstractmethod
    def lessons(self, examples: Sequence[Example]) -> list[Lesson]:
        """One for each example."""

    @abstractmethod
    def losses(self, outputs: Tensor, lessons: Sequence[Lesson]) -> Tensor:
        """One for each lesson."""

    @abstractmethod
    def taught(self, outputs: Tensor, lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor]:
        """The logits that have a target, and the lesson that each belongs to."""

    @abstractmethod
    def cut(self, edited: Lesson, original: Lesson, most: float) -> Lesson:
        """An edited lesson within the length limit."""


class Classifying(Task):
    def __init__(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> None:
        super().__init__(encoder, labels)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=encoder.device)

    def lessons(self, examples: Sequence[Example]) -> list[Lesson]:
        rows = self.encoder.tokenizer.encode([example.text for example in examples])
        targets = [np.array(self._index[str(example.label)]) for example in examples]
        return list(map(Lesson, rows, targets, strict=True))

    def losses(self, outputs: Tensor, lessons: Sequence[Lesson]) -> Tensor:
        targets = torch.from_numpy(np.array([lesson.targets for lesson in lessons]))
        return functional.cross_entropy(
            outputs.float(), targets.to(outputs.device), self._weights, reduction="none"
        )

    def taught(self, outputs: Tensor, lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor]:
        return outputs.float(), torch.arange(len(outputs), device=outputs.device)

    def cut(self, edited: Lesson, original: Lesson, most: float) -> Lesson:
        if len(ids := edited.tokens.ids) <= most:
            return edited
        tokens = Tokens(
            [*ids[: int(most) - 1], ids[-1]], original.tokens.segments and [0] * int(most)
        )
        return Lesson(tokens, edited.targets)


class Tagging(Task):
    share = 1 / 15  # each word counts alike, however long its sentence is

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
        logits, targets = outputs.float().transpose(1, 2), self._targets(lessons)
        return functional.cross_entropy(logits, targets, reduction="none").sum(dim=1) * self.share

    def taught(self, outputs: Tensor, lessons: Sequence[Lesson]) -> tuple[Tensor, Tensor]:
        kept = self._targets(lessons) != UNTAUGHT
        return outputs[kept].float(), kept.nonzero()[:, 0]

    def cut(self, edited: Lesson, original: Lesson, most: float) -> Lesson:
        return edited if len(edited.tokens.ids) <= most else original  # no word may lose its tag

    def _targets(self, lessons: Sequence[Lesson]) -> Tensor:
        rows = [lesson.targets for lesson in lessons]
        return torch.from_numpy(pad(rows, UNTAUGHT)).to(self.encoder.device)
