"""The rows that a model is fitted to, and what comes of fitting it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Example
from textarmor.core.records import Record
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.table import TASKS
from textarmor.tasks.task import Task
from textarmor.training.options import ClassWeights, TrainingOptions

_SKEWED = 4  # the largest class over the smallest, from which "auto" balances them
_VALIDATION_SHARE = 0.1
_FEWEST_VALIDATION_ROWS = 20  # fewer cannot tell one epoch from another


@dataclass(frozen=True)
class Problem:
    """Labelled examples. Only `targets` reads a label, and takes it for a single class."""

    examples: Sequence[Example]
    classes: tuple[str, ...]
    """The names of the model's outputs. For tagged examples, the tags."""
    task: Task = TASKS[Classifier.task]

    @cached_property
    def texts(self) -> list[str]:
        """The editable text of each example."""
        return [example.text for example in self.examples]

    @cached_property
    def all_texts(self) -> list[str]:
        """Every text that a model reads, with both fields of a pair. A vocabulary is of these."""
        texts: list[str] = []
        for example in self.examples:
            fields = example.input.with_text(example.text)
            texts += [fields] if isinstance(fields, str) else fields
        return texts

    @cached_property
    def targets(self) -> Ints:
        """The index of each example's class. Those that have no single class count as class 0."""
        index: dict[str | None, int] = {name: i for i, name in enumerate(self.classes)}
        index[None] = 0
        return np.array([index[example.stratum] for example in self.examples], np.int64)

    def __getitem__(self, rows: Ints) -> Problem:
        return replace(self, examples=[self.examples[i] for i in rows])

    def resampled(self, seed: int) -> Problem:
        """A bootstrap sample: as many rows, drawn with replacement."""
        rows = len(self.examples)
        return self[np.random.default_rng(seed).integers(rows, size=rows)]

    @property
    def skewed(self) -> bool:
        """Whether "auto" balances the classes."""
        sizes = np.unique_counts(self.targets).counts
        return bool(sizes.max() >= _SKEWED * sizes.min())

    def weights(self, kind: ClassWeights) -> Floats:
        """A weight for each class, such that the rows' mean weight is 1."""
        sizes = np.bincount(self.targets, minlength=len(self.classes))
        if kind == "none" or (kind == "auto" and not self.skewed):
            return np.ones(len(sizes))
        weights: Floats = sizes.sum() / (np.count_nonzero(sizes) * np.maximum(sizes, 1))
        return weights

    def split(self, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Rows to learn from and rows to validate on: a tenth of each class, and `most` at most."""
        share = min(_VALIDATION_SHARE, most / len(self.targets))
        order = rng.permutation(len(self.targets))
        by_class = [order[self.targets[order] == target] for target in range(len(self.classes))]
        validation = np.concatenate([rows[: int(share * len(rows))] for rows in by_class])
        if len(validation) < _FEWEST_VALIDATION_ROWS:
            validation = validation[:0]
        return np.setdiff1d(order, validation), validation


class LossPoint(Record):
    """A point on the loss curve."""

    epoch: float
    """How many passes over the data had been made."""
    training: float
    """The mean loss of the steps since the previous point."""
    validation: float | None = None
    """The loss on the held-out rows, at the end of an epoch."""


class Fitted[M: Model = Model](NamedTuple):
    """A trained model, and how it was trained."""

    model: M
    losses: list[LossPoint]
    training: TrainingOptions
    """With every default filled in."""
