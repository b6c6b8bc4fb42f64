"""Our own networks. They take Hugging Face's arguments, so one runtime and one loop serve all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Output(NamedTuple):
    logits: Tensor


class WordNetwork(nn.Module, ABC):
    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words + 1, width)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.tap = nn.Identity()
        """Passes the last activations that still belong to single tokens, for Grad-CAM."""

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embedding

    def forward(
        self,
        attention_mask: Tensor,
        input_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
    ) -> Output:
        embedded = self.embedding(input_ids) if inputs_embeds is None else inputs_embeds
        return Output(self.classify(embedded, attention_mask.unsqueeze(-1).to(embedded.dtype)))

    @abstractmethod
    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """From (texts, tokens, width), and a mask of shape (texts, tokens, 1), to logits."""


class Mlp(WordNetwork):
    def __init__(self, words: int, width: int, classes: int, dropout: float = 0.0) -> None:
        super().__init__(words, width)
        layers = [
            layer
            for inputs, outputs in ((width, 128), (128, 64), (64, 32))
            for layer in (nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout))
        ]
        self.dense = nn.Sequential(*layers, nn.Linear(32, classes))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        means = (mask.transpose(1, 2) @ self.tap(embedded)).squeeze(1) / mask.sum(dim=1)
        logits: Tensor = self.dense(means)
        return logits


class Cnn(WordNetwork):
    _SIZES = (3, 4, 5)
    _FILTERS = 128

    def __init__(self, words: int, width: int, classes: int) -> None:
        super().__init__(words, width)
        self.filters = nn.ModuleList(nn.Linear(size * width, self._FILTERS) for size in self._SIZES)
        self.dense = nn.Sequential(nn.Dropout(0.5), nn.Linear(3 * self._FILTERS, classes))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        padded = functional.pad(embedded * mask, (0, 0, 2, 2))
        if self.training:
            pooled = torch.cat([self._peaks(f, padded, mask) for f in self.filters], dim=1)
        else:
            scores = torch.cat([f(self._windows(f, padded)) for f in self.filters], dim=2)
            pooled = self.tap(scores.relu_() * mask).amax(dim=1)
        logits: Tensor = self.dense(pooled)
        return logits

    @staticmethod
    def _windows(layer: nn.Module, padded: Tensor) -> Tensor:
        """The neighbourhood of each token as one vector: a convolution is then a dense layer."""
        texts, length, width = padded.shape
        size = layer.get_parameter("weight").shape[1]
        start = (2 - (size // width - 1) // 2) * width
        return padded.view(texts, -1)[:, start:].unfold(1, size, width)[:, : length - 4]

    def _peaks(self, layer: nn.Module, padded: Tensor, mask: Tensor) -> Tensor:
        """The maximum over all tokens, with a backward pass that visits only the winners."""
        texts, length, width = padded.shape
        weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
        size = weight.shape[1] // width
        with torch.no_grad():
            scores = layer(self._windows(layer, padded)).add_(mask.log())
            best = functional.max_pool2d(
                scores.unsqueeze(1).permute(0, 3, 2, 1), (length - 4, 1), return_indices=True
            )[1].view(texts, -1, 1)
        steps = torch.arange(size, device=padded.device) + 2 - (size - 1) // 2
        rows = best + steps + length * torch.arange(texts, device=padded.device).view(-1, 1, 1)
        winners = padded.view(-1, width).index_select(0, rows.flatten())
        return ((winners.view(texts, len(weight), -1) * weight).sum(dim=2) + bias).relu()


def _pool(states: Tensor, mask: Tensor) -> Tensor:
    """The maximum over each text's own tokens. Recurrent states lie between -1 and 1."""
    return (states + 10 * (mask - 1)).max(dim=1).values


class Recurrent(WordNetwork):
    _HIDDEN = 64

    def __init__(self, words: int, width: int, classes: int, cell: type[nn.LSTM | nn.GRU]) -> None:
        super().__init__(words, width)
        self.recurrent = cell(width, self._HIDDEN, batch_first=True)
        self.dense = nn.Sequential(nn.Dropout(0.1), nn.Linear(self._HIDDEN, classes))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        logits: Tensor = self.dense(_pool(self.tap(self.recurrent(embedded)[0]), mask))
        return logits


class BayesLstm(WordNetwork):
    """Variational dropout on the LSTM's inputs and outputs, and a Gaussian posterior on its head.

    A prediction is the mean of a few passes. Their noise is drawn once and saved with the weights,
    so a text always gets the same answer.
    """

    _HIDDEN, _PASSES, _KEEP = 64, 4, 0.75
    input_masks: Tensor
    output_masks: Tensor
    noises: Tensor

    def __init__(self, words: int, width: int, classes: int) -> None:
        super().__init__(words, width)
        self.recurrent = nn.LSTM(width, self._HIDDEN, batch_first=True)
        self.mean = nn.Linear(self._HIDDEN, classes)
        self.log_deviation = nn.Parameter(torch.full((classes, self._HIDDEN), -3.0))
        self.register_buffer("input_masks", self._dropout(torch.ones(self._PASSES, width)))
        self.register_buffer("output_masks", self._dropout(torch.ones(self._PASSES, self._HIDDEN)))
        self.register_buffer("noises", torch.randn(self._PASSES, classes, self._HIDDEN))

    def _dropout(self, values: Tensor) -> Tensor:
        return functional.dropout(values, 1 - self._KEEP)

    def _head(self, pooled: Tensor, noise: Tensor) -> Tensor:
        weight = self.mean.weight + noise * self.log_deviation.exp()
        return functional.linear(pooled, weight, self.mean.bias)

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        if self.training:
            kept = self._dropout(torch.ones_like(embedded[:, :1]))
            pooled = _pool(self.recurrent(embedded * kept)[0], mask)
            return self._head(self._dropout(pooled), torch.randn_like(self.log_deviation))
        states = torch.cat([self.recurrent(embedded * kept)[0] for kept in self.input_masks], dim=2)
        pools = _pool(self.tap(states), mask).chunk(self._PASSES, dim=1)
        passes = zip(pools, self.output_masks, self.noises, strict=True)
        chances = [
            self._head(pooled * kept, noise).log_softmax(1) for pooled, kept, noise in passes
        ]
        return torch.stack(chances).logsumexp(dim=0)

    def divergence(self) -> Tensor:
        """The mean KL divergence of a head weight from the standard normal prior."""
        variance = (2 * self.log_deviation).exp()
        return ((variance + self.mean.weight**2 - 1) / 2 - self.log_deviation).mean()


NETWORKS: dict[str, Callable[[int, int, int], WordNetwork]] = {
    "mlp": Mlp,
    "mlp-reg": partial(Mlp, dropout=0.5),
    "cnn": Cnn,
    "lstm": partial(Recurrent, cell=nn.LSTM),
    "gru": partial(Recurrent, cell=nn.GRU),
    "bayes-lstm": BayesLstm,
}
