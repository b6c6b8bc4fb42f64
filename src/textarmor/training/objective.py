"""What the loop minimises: the task's loss, unless a defence extends it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.transformer import pretrained_config
from textarmor.models.architectures.word_network import penalty_of
from textarmor.runtime.batching import batches
from textarmor.runtime.device import has_bf16, token_budget
from textarmor.runtime.encoder import Inputs, logits, logits_one_by_one
from textarmor.tasks.loss import EncodedExample, Loss
from textarmor.training.problem import Problem


class Objective:
    """The mean of the task's loss over a batch, plus any penalty of the network's own."""

    def __init__(
        self, loss: Loss, training: Problem, validation: Problem, rng: np.random.Generator
    ) -> None:
        self.task_loss = loss
        self.encoder = loss.encoder
        self.rng = rng
        self.validation = validation
        self.network = self.encoder.streamlined(self.encoder.network)
        self.examples = loss.encode(training.examples)
        self.lengths: Ints = np.array([len(example.tokens.ids) for example in self.examples])

    def loss(self, rows: Ints) -> Tensor:
        """The loss of a batch of training rows."""
        return self._batch_losses([self.examples[i] for i in rows]).mean() + self.penalty()

    def penalty(self) -> Tensor | float:
        """What the network adds to the loss, such as a KL divergence from its prior."""
        return penalty_of(self.network)

    def validation_loss(self) -> float | None:
        """The loss of the held-out rows, if there are any."""
        if not self.validation.examples:
            return None
        return float(self.losses(self.task_loss.encode(self.validation.examples)).mean())

    def inputs(self, examples: Sequence[EncodedExample]) -> Inputs:
        """The examples as one padded batch."""
        return self.encoder.collate([example.tokens for example in examples])

    def outputs(self, inputs: Inputs) -> Tensor:
        """The network's logits. A pretrained one computes in bfloat16 where the device can."""
        if self.encoder.tokenizer.pad_id is None:
            return logits_one_by_one(self.network, inputs)
        device = self.encoder.device
        in_bf16 = pretrained_config(self.encoder) is not None and has_bf16(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bf16):
            return logits(self.network, inputs)

    @torch.no_grad()
    def losses(self, examples: Sequence[EncodedExample]) -> Floats:
        """The loss of each of any number of examples, without dropout or the penalty."""
        budget = token_budget(self.encoder.device)
        lengths = [len(example.tokens.ids) for example in examples]
        losses = np.zeros(len(examples))
        was_training = self.network.training
        self.network.eval()
        for batch in batches(lengths, budget, budget):
            losses[batch] = self._batch_losses([examples[i] for i in batch]).cpu().numpy()
        self.network.train(was_training)
        return losses

    def _batch_losses(self, examples: Sequence[EncodedExample]) -> Tensor:
        return self.task_loss.losses(self.outputs(self.inputs(examples)), examples)
