"""What every architecture is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Example
from textarmor.core.records import Record
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.table import TASKS
from textarmor.tasks.task import Task
from textarmor.training.options import ClassWeights, TrainingOptions

_SKEWED = 4  # the largest class over the smallest, from which "auto" balances them


@dataclass(frozen=True)
class Problem:
    examples: Sequence[Example]
    classes: tuple[str, ...]
    """For tagged examples, the tags."""
    task: Task = TASKS[Classifier.task]

    @cached_property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    @cached_property
    def targets(self) -> Ints:
        """Tagged examples count as all of one class."""
        index: dict[str | None, int] = {None: 0} | {name: i for i, name in enumerate(self.classes)}
        return np.array([index[example.stratum] for example in self.examples], np.int64)

    def __getitem__(self, rows: Ints) -> Problem:
        return Problem([self.examples[i] for i in rows], self.classes, self.task)

    def resampled(self, seed: int) -> Problem:
        rows = len(self.examples)
        return self[np.random.default_rng(seed).integers(rows, size=rows)]

    @property
    def skewed(self) -> bool:
        """Whether "auto" balances the classes."""
        held = np.unique(self.targets, return_counts=True)[1]
        return bool(held.max() >= _SKEWED * held.min())

    def weights(self, kind: ClassWeights) -> Floats:
        """A weight for each class, such that the rows' mean weight is 1."""
        sizes = np.bincount(self.targets, minlength=len(self.classes))
        if kind == "none" or (kind == "auto" and not self.skewed):
            return np.ones(len(sizes))
        weights: Floats = sizes.sum() / (np.count_nonzero(sizes) * np.maximum(sizes, 1))
        return weights

    def split(self, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Rows to learn from and rows to validate on: a tenth of each class, and `most` at most."""
        share = min(0.1, most / len(self.targets))
        order = rng.permutation(len(self.targets))
        by_class = (order[self.targets[order] == c] for c in range(len(self.classes)))
        held = np.concatenate([rows[: int(share * len(rows))] for rows in by_class])
        if len(held) < 20:  # too few to tell one epoch from another
            held = held[:0]
        return np.setdiff1d(order, held), held


class Fitted(NamedTuple):
    model: Any
    """A classifier, or for tagged examples a tagger."""
    losses: list[LossPoint]
    training: TrainingOptions
    """With every default filled in."""


class LossPoint(Record):
    epoch: float
    training: float
    validation: float | None = None
