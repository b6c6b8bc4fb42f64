"""The one training loop."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Ints
from textarmor.core.progress import Progress
from textarmor.training.problem import LossPoint
from textarmor.training.recipes import Recipe

_POINTS = 5  # on the loss curve, for each epoch
_POOL = 24  # batches that are sorted by length together


class Minimisable(Protocol):
    network: Any
    lengths: Ints
    """Of the training rows."""

    def loss(self, rows: Ints) -> Tensor: ...

    def validation_loss(self) -> float | None: ...


def shuffled_batches(lengths: Ints, size: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Random batches of texts that are about as long as each other, so that little is padding."""
    count = math.ceil(len(lengths) / size)
    batches = np.array_split(rng.permutation(len(lengths)), count)
    for start in range(0, count, _POOL):
        pool = np.concatenate(batches[start : start + _POOL])
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        batches[start : start + _POOL] = np.array_split(pool, min(_POOL, count - start))
    return (batches[i] for i in rng.permutation(count))


def optimise(
    objective: Minimisable,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: Progress,
) -> list[LossPoint]:
    """Minimise the objective's loss, and leave its network at the best validation loss."""
    network, lengths = objective.network, objective.lengths
    per_epoch = math.ceil(len(lengths) / recipe.batch_size)
    steps = per_epoch * recipe.epochs
    parameters = [p for p in network.parameters() if p.requires_grad]
    optimiser = torch.optim.AdamW(
        parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(  # up over the first tenth, then down to zero
        optimiser,
        lambda step: min((step + 1) / (0.1 * steps + 1), (steps - step) / (0.9 * steps), 1),
    )
    curve: list[LossPoint] = []
    best, best_epoch, kept = math.inf, 0, None
    for epoch in range(recipe.epochs):
        network.train()
        recent = []
        for step, rows in enumerate(shuffled_batches(lengths, recipe.batch_size, rng), 1):
            optimiser.zero_grad()
            value = objective.loss(rows)
            value.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            schedule.step()
            recent.append(_finite(value.item()))
            progress("train", epoch * per_epoch + step, steps)
            if step * _POINTS % per_epoch < _POINTS:
                curve.append(LossPoint(epoch=epoch + step / per_epoch, training=fmean(recent)))
                recent = []
        network.eval()
        if (current := objective.validation_loss()) is None:
            continue
        curve[-1] = curve[-1].model_copy(update={"validation": _finite(current)})
        if current < best or not recipe.patience:
            last = epoch + 1 == recipe.epochs or not recipe.patience
            best, best_epoch, kept = current, epoch, None if last else _copies(parameters)
        elif epoch - best_epoch >= recipe.patience:
            break
    for parameter, weights in zip(parameters, kept or [], strict=False):
        parameter.data.copy_(weights)
    optimiser.zero_grad()
    return curve


def _copies(parameters: Sequence[Tensor]) -> list[Tensor]:
    return [parameter.detach().clone() for parameter in parameters]


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise FloatingPointError("the loss is no longer finite; lower the learning rate")
    return loss
