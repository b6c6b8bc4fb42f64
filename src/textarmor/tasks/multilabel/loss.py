"""How a network learns labels that do not exclude each other."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.arrays import Floats, Ints
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.loss import EncodedExample, TextLoss


class MultiLabelLoss(TextLoss[tuple[str, ...]]):
    """The mean binary cross-entropy of the labels. A label's weight is on the rows that have it."""

    def __init__(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> None:
        super().__init__(encoder, labels)
        self.share = 1 / len(labels)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=encoder.device)

    def _encode_label(self, label: tuple[str, ...]) -> Ints:
        targets = np.zeros(len(self._index), np.int64)
        targets[[self._index[name] for name in label]] = 1
        return targets

    def losses(self, outputs: Tensor, batch: Sequence[EncodedExample]) -> Tensor:
        by_label = functional.binary_cross_entropy_with_logits(
            outputs.float(),
            self._targets(batch).float(),
            pos_weight=self._weights,
            reduction="none",
        )
        return by_label.mean(dim=1)

    def supervised_logits(
        self, outputs: Tensor, batch: Sequence[EncodedExample]
    ) -> tuple[Tensor, Tensor]:
        """A sigmoid is the softmax of a logit and 0, so each label gives a row of those two."""
        rows = functional.pad(outputs.float().reshape(-1, 1), (1, 0))
        examples = torch.arange(len(outputs), device=outputs.device)
        return rows, examples.repeat_interleave(outputs.shape[1])
