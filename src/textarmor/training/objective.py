"""What the loop minimises: plain cross-entropy, unless a defence extends it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from textarmor.core.arrays import Ints
from textarmor.models.architectures.word_network import WordNetwork
from textarmor.runtime.batching import batches
from textarmor.runtime.device import has_bf16, token_budget
from textarmor.runtime.encoder import Inputs, logits, logits_one_by_one
from textarmor.tasks.loss import EncodedExample, Loss
from textarmor.training.problem import Problem


class Objective:
    def __init__(self, task: Loss, learn: Problem, held: Problem, rng: np.random.Generator) -> None:
        self.task, self.encoder, self.rng = task, task.encoder, rng
        self.held = held
        self.network = self.encoder.streamlined(self.encoder.network)
        self.lessons = task.lessons(learn.examples)
        self.lengths: Ints = np.array([len(lesson.tokens.ids) for lesson in self.lessons])

    def loss(self, rows: Ints) -> Tensor:
        lessons = [self.lessons[i] for i in rows]
        return self.task.losses(self.outputs(self.inputs(lessons)), lessons).mean() + self.penalty()

    def penalty(self) -> Tensor | float:
        return self.network.penalty() if isinstance(self.network, WordNetwork) else 0

    def validation_loss(self) -> float | None:
        return self.mean_loss(self.task.lessons(self.held.examples)) if self.held.examples else None

    def inputs(self, lessons: Sequence[EncodedExample]) -> Inputs:
        return self.encoder.collate([lesson.tokens for lesson in lessons])

    def outputs(self, inputs: Inputs) -> Tensor:
        device = self.encoder.device
        if self.encoder.tokenizer.pad_id is None:
            return logits_one_by_one(self.network, inputs)
        pretrained = hasattr(self.encoder.network, "config")
        with torch.autocast(device.type, torch.bfloat16, pretrained and has_bf16(device)):
            return logits(self.network, inputs)

    @torch.no_grad()
    def mean_loss(self, lessons: Sequence[EncodedExample]) -> float:
        budget, total = token_budget(self.encoder.device), 0.0
        for batch in batches([len(lesson.tokens.ids) for lesson in lessons], budget, budget):
            part = [lessons[i] for i in batch]
            total += self.task.losses(self.outputs(self.inputs(part)), part).sum().item()
        return total / len(lessons)
