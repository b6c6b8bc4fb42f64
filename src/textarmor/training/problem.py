"""The rows that a model is fitted to, and what comes of fitting it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Text, fields_of
from textarmor.core.records import Record
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.table import TASKS
from textarmor.tasks.task import Task
from textarmor.tasks.weights import class_weights, settled_weighting
from textarmor.training.options import ClassWeights, TrainingOptions

_VALIDATION_SHARE = 0.1
_FEWEST_VALIDATION_ROWS = 20  # fewer cannot tell one epoch from another


@dataclass(frozen=True)
class Problem:
    """Labelled examples, and the task that says what their labels are."""

    examples: Sequence[Example]
    classes: tuple[str, ...]
    """The names of the model's outputs. For tagged examples, the tags."""
    task: Task = TASKS[Classifier.task]

    @cached_property
    def texts(self) -> list[str]:
        """The editable text of each example."""
        return [example.text for example in self.examples]

    @cached_property
    def inputs(self) -> list[Text]:
        """What a model is given for each example."""
        if self.fields == 1:
            return list(self.texts)
        return [example.input.edited() for example in self.examples]

    @property
    def fields(self) -> int:
        """The number of texts in each input. It is 2 for pairs."""
        return len(fields_of(self.examples[0].input.edited())) if self.examples else 1

    @cached_property
    def all_texts(self) -> list[str]:
        """Every text that a model reads, with the fields of a pair as separate texts."""
        return [field for text in self.inputs for field in fields_of(text)]

    @cached_property
    def indicators(self) -> sparse.csr_array:
        """A row for each example, with a 1 in the column of each of the `classes` that it has."""
        index = {name: i for i, name in enumerate(self.classes)}
        columns: list[int] = []
        starts = [0]
        for example in self.examples:
            columns += [index[name] for name in self.task.classes(example) if name in index]
            starts.append(len(columns))
        layout = np.ones(len(columns), np.int8), np.array(columns, np.int64), starts
        return sparse.csr_array(layout, (len(self.examples), len(self.classes)))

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
    def auto_weighting(self) -> ClassWeights:
        """The kind of class weights that "auto" selects for these rows."""
        return settled_weighting(self.task, self._sizes)

    def weights(self, kind: ClassWeights, *, is_linear: bool = False) -> Floats:
        """The weight of each class in the task's loss, for a linear model or for any other."""
        return class_weights(self.task, self._sizes, len(self.examples), kind, is_linear)

    @cached_property
    def _sizes(self) -> Ints:
        """The number of rows that have each class."""
        return np.bincount(self.indicators.indices, minlength=len(self.classes))

    def split(self, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The indices of the training rows, and those of the validation rows.

        A tenth of each stratum is held out, up to `most` rows in all, or none if that is too few.
        """
        index: dict[str | None, int] = {name: i for i, name in enumerate(self.classes)}
        names = self.task.strata(Dataset("", tuple(self.examples), task=self.task.name))
        strata = np.array([index.get(name, -1) for name in names])
        share = min(_VALIDATION_SHARE, most / len(strata))
        order = rng.permutation(len(strata))
        groups = [order[strata[order] == stratum] for stratum in np.unique(strata)]
        validation = np.concatenate([rows[: int(share * len(rows))] for rows in groups])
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
    """The options that were used, with every default filled in."""
