"""A Bayesian LSTM on word embeddings."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.recurrent import max_pool
from textarmor.models.architectures.word_network import NetworkArchitecture, WordNetwork

_HIDDEN = 64
_PASSES = 4
_DROPOUT = 0.25
_KL_WEIGHT = 0.01


class BayesLstm(WordNetwork):
    """Variational dropout on the LSTM's inputs and outputs, and a Gaussian posterior on its head.

    A prediction is the mean of a few passes. Their noise is drawn once and saved with the weights,
    so a text always gets the same answer.
    """

    input_masks: Tensor
    output_masks: Tensor
    noises: Tensor

    def __init__(self, words: int, width: int, classes: int) -> None:
        super().__init__(words, width)
        self.recurrent = nn.LSTM(width, _HIDDEN, batch_first=True)
        self.mean = nn.Linear(_HIDDEN, classes)
        self.log_deviation = nn.Parameter(torch.full((classes, _HIDDEN), -3.0))
        self.register_buffer("input_masks", _dropout(torch.ones(_PASSES, width)))
        self.register_buffer("output_masks", _dropout(torch.ones(_PASSES, _HIDDEN)))
        self.register_buffer("noises", torch.randn(_PASSES, classes, _HIDDEN))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        if self.training:
            return self._random_pass(embedded, mask)
        return self._saved_passes(embedded, mask)

    def penalty(self) -> Tensor:
        """The weighted mean KL divergence of a head weight from the standard normal prior."""
        variance = (2 * self.log_deviation).exp()
        divergences = (variance + self.mean.weight**2 - 1) / 2 - self.log_deviation
        return _KL_WEIGHT * divergences.mean()

    def _random_pass(self, embedded: Tensor, mask: Tensor) -> Tensor:
        input_mask = _dropout(torch.ones_like(embedded[:, :1]))
        states, _ = self.recurrent(embedded * input_mask)
        pooled = _dropout(max_pool(states, mask))
        return self._head(pooled, torch.randn_like(self.log_deviation))

    def _saved_passes(self, embedded: Tensor, mask: Tensor) -> Tensor:
        states = [self.recurrent(embedded * input_mask)[0] for input_mask in self.input_masks]
        pools = max_pool(self.tap(torch.cat(states, dim=2)), mask).chunk(_PASSES, dim=1)
        passes = [
            self._head(pooled * kept, noise)
            for pooled, kept, noise in zip(pools, self.output_masks, self.noises, strict=True)
        ]
        return self._mean_of(torch.stack(passes))

    def _mean_of(self, passes: Tensor) -> Tensor:
        """The logits whose probabilities are the mean of the passes' probabilities."""
        if not self.is_multi_label:
            return passes.log_softmax(dim=2).logsumexp(dim=0)
        if_on = functional.logsigmoid(passes).logsumexp(dim=0)
        if_off = functional.logsigmoid(-passes).logsumexp(dim=0)
        return if_on - if_off

    def _head(self, pooled: Tensor, noise: Tensor) -> Tensor:
        weight = self.mean.weight + noise * self.log_deviation.exp()
        return functional.linear(pooled, weight, self.mean.bias)


def _dropout(values: Tensor) -> Tensor:
    return functional.dropout(values, _DROPOUT)


BAYES_LSTM = NetworkArchitecture("bayes-lstm", BayesLstm, Recipe(1e-2, epochs=2))
