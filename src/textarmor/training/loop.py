"""The one training loop."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Ints
from textarmor.core.progress import Progress
from textarmor.models.architectures.recipe import Recipe
from textarmor.training.problem import LossPoint

_POINTS_PER_EPOCH = 5  # on the loss curve
_POOL = 24  # batches that are sorted by length together


class Minimisable(Protocol):
    """A network, and the loss that the loop minimises."""

    @property
    def network(self) -> nn.Module:
        """The network. Only the parameters that require gradients are trained."""

    @property
    def lengths(self) -> Ints:
        """The length of each training row, in tokens."""

    def loss(self, rows: Ints) -> Tensor:
        """The loss of a batch of training rows."""

    def validation_loss(self) -> float | None:
        """The loss of the held-out rows, if there are any."""


def optimise(
    objective: Minimisable, recipe: Recipe, rng: np.random.Generator, progress: Progress
) -> list[LossPoint]:
    """Minimise the objective's loss, and leave its network at the best validation loss."""
    steps_per_epoch = math.ceil(len(objective.lengths) / recipe.batch_size)
    steps = steps_per_epoch * recipe.epochs
    parameters = [each for each in objective.network.parameters() if each.requires_grad]
    optimiser = _Optimiser(parameters, recipe, steps)
    stopping = _EarlyStopping(parameters, recipe)
    curve: list[LossPoint] = []
    for epoch in range(recipe.epochs):
        objective.network.train()
        losses = []
        for step, rows in enumerate(shuffled_batches(objective.lengths, recipe.batch_size, rng), 1):
            losses.append(optimiser.step(objective, rows))
            progress("train", epoch * steps_per_epoch + step, steps)
            # This holds at evenly spaced steps, and always at an epoch's last one.
            if step * _POINTS_PER_EPOCH % steps_per_epoch < _POINTS_PER_EPOCH:
                curve.append(
                    LossPoint(epoch=epoch + step / steps_per_epoch, training=fmean(losses))
                )
                losses = []
        objective.network.eval()
        validation = objective.validation_loss()
        if validation is not None:
            curve[-1] = curve[-1].model_copy(update={"validation": _finite(validation)})
            if stopping.should_stop(epoch, validation):
                break
    stopping.restore_best()
    objective.network.zero_grad()
    return curve


def shuffled_batches(lengths: Ints, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Random batches of texts that are about as long as each other, so that little is padding."""
    count = math.ceil(len(lengths) / size)
    batches = np.array_split(rng.permutation(len(lengths)), count)
    for start in range(0, count, _POOL):
        pool = np.concatenate(batches[start : start + _POOL])
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches[start : start + _POOL] = np.array_split(pool, min(_POOL, count - start))
    return (batches[i] for i in rng.permutation(count))


class _Optimiser:
    """AdamW with clipped gradients. The rate rises for a tenth of the steps, then falls to zero."""

    def __init__(self, parameters: Sequence[Tensor], recipe: Recipe, steps: int) -> None:
        def rate_factor(step: int) -> float:
            warmup = (step + 1) / (0.1 * steps + 1)
            decay = (steps - step) / (0.9 * steps)
            return min(warmup, decay, 1)

        self._parameters = parameters
        self._adam = torch.optim.AdamW(
            parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        self._schedule = torch.optim.lr_scheduler.LambdaLR(self._adam, rate_factor)

    def step(self, objective: Minimisable, rows: Ints) -> float:
        """Learn from one batch, and return its loss."""
        self._adam.zero_grad()
        loss = objective.loss(rows)
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._adam.step()
        self._schedule.step()
        return _finite(loss.item())


class _EarlyStopping:
    """Keeps the weights of the best epoch. With a patience of 0, it does nothing."""

    def __init__(self, parameters: Sequence[Tensor], recipe: Recipe) -> None:
        self._parameters = parameters
        self._recipe = recipe
        self._best_loss = math.inf
        self._best_epoch = 0
        self._best_weights: list[Tensor] | None = None

    def should_stop(self, epoch: int, loss: float) -> bool:
        if not self._recipe.patience:
            return False
        if loss >= self._best_loss:
            return epoch - self._best_epoch >= self._recipe.patience
        self._best_loss = loss
        self._best_epoch = epoch
        self._best_weights = None
        if epoch + 1 < self._recipe.epochs:  # the last epoch's weights need no copy
            self._best_weights = [parameter.detach().clone() for parameter in self._parameters]
        return False

    def restore_best(self) -> None:
        if self._best_weights is not None:
            for parameter, weights in zip(self._parameters, self._best_weights, strict=True):
                parameter.data.copy_(weights)


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise FloatingPointError("the loss is no longer finite; lower the learning rate")
    return loss
