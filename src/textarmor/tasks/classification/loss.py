"""How a network learns the classes of whole texts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Example
from textarmor.runtime.batching import Tokens
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.loss import EncodedExample, Loss


class ClassificationLoss(Loss):
    def __init__(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> None:
        super().__init__(encoder, labels)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=encoder.device)

    def lessons(self, examples: Sequence[Example]) -> list[EncodedExample]:
        rows = self.encoder.tokenizer.encode([example.text for example in examples])
        targets = [np.array(self._index[str(example.label)]) for example in examples]
        return list(map(EncodedExample, rows, targets, strict=True))

    def losses(self, outputs: Tensor, lessons: Sequence[EncodedExample]) -> Tensor:
        targets = torch.from_numpy(np.array([lesson.targets for lesson in lessons]))
        return functional.cross_entropy(
            outputs.float(), targets.to(outputs.device), self._weights, reduction="none"
        )

    def taught(self, outputs: Tensor, lessons: Sequence[EncodedExample]) -> tuple[Tensor, Tensor]:
        return outputs.float(), torch.arange(len(outputs), device=outputs.device)

    def cut(self, edited: EncodedExample, original: EncodedExample, most: float) -> EncodedExample:
        if len(ids := edited.tokens.ids) <= most:
            return edited
        tokens = Tokens(
            [*ids[: int(most) - 1], ids[-1]], original.tokens.segments and [0] * int(most)
        )
        return EncodedExample(tokens, edited.targets)
