"""How a network learns the classes of whole texts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.arrays import Floats, Ints
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.loss import EncodedExample, TextLoss


class ClassificationLoss(TextLoss[str]):
    """Cross-entropy, with a weight for each class."""

    def __init__(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> None:
        super().__init__(encoder, labels)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=encoder.device)

    def _encode_label(self, label: str) -> Ints:
        return np.array(self._index[label])

    def losses(self, outputs: Tensor, batch: Sequence[EncodedExample]) -> Tensor:
        targets = self._targets(batch)
        return functional.cross_entropy(outputs.float(), targets, self._weights, reduction="none")

    def supervised_logits(
        self, outputs: Tensor, batch: Sequence[EncodedExample]
    ) -> tuple[Tensor, Tensor]:
        return outputs.float(), torch.arange(len(outputs), device=outputs.device)
