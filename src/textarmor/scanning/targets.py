"""The labels of each task, as a scan holds, repairs and searches them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from textarmor.core.arrays import Ints, Masks
from textarmor.core.dataset import Dataset
from textarmor.core.progress import Progress
from textarmor.scanning.findings import Trust
from textarmor.scanning.flipping import TrustedModel, undo_flipping, undo_inversions
from textarmor.scanning.multilabel import review_label_sets
from textarmor.scanning.review import Review
from textarmor.scanning.search import Search, review_classes
from textarmor.scanning.styles.search import StyleSearch
from textarmor.tasks.classification.metrics import class_indices
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.labelling import Label
from textarmor.tasks.multilabel.model import MultiLabelModel


class Classes:
    """The labels of data with one class in each row."""

    def __init__(self, data: Dataset, names: Sequence[str]) -> None:
        self._names = names
        self._targets = class_indices(data.labels, names)
        self.outputs = len(names)
        """How many classes a model of these labels tells apart."""

    def undo_flipping(self, model: TrustedModel, trusted: Dataset) -> Trust:
        """Repair the labels if the trusted rows show that they were flipped wholesale."""
        truth = class_indices(trusted.labels, self._names)
        self._targets, trust = undo_flipping(model, self._targets, truth, self._names)
        return trust

    def groups(self) -> Ints:
        """A number for each row, which rows with the same label share."""
        return self._targets

    def current(self) -> Sequence[Label]:
        """Each row's label, after any repair."""
        return [self._names[index] for index in self._targets.tolist()]

    def review(self, search: Search, progress: Progress) -> Review:
        """Search for triggers and wrong labels."""
        return review_classes(search, self._targets, self._names, progress)

    def style_searches(self, search: Search) -> list[StyleSearch]:
        """A search for styles in each field."""
        fields = range(len(search.texts.fields))
        return [StyleSearch(search, field, self._targets, self._names) for field in fields]


class LabelSets:
    """The labels of multi-label data. It offers what `Classes` does."""

    outputs = 2

    def __init__(self, data: Dataset, names: Sequence[str]) -> None:
        self._names = names
        self._indicators = self._indicators_of(data)

    def _indicators_of(self, data: Dataset) -> Masks:
        return np.array([[name in row.label for name in self._names] for row in data.examples])

    def undo_flipping(self, model: TrustedModel, trusted: Dataset) -> Trust:
        truth = self._indicators_of(trusted)
        self._indicators, trust = undo_inversions(model, self._indicators, truth, self._names)
        return trust

    def groups(self) -> Ints:
        return np.unique(self._indicators, axis=0, return_inverse=True)[1]

    def current(self) -> Sequence[Label]:
        return [tuple(compress(self._names, row)) for row in self._indicators.tolist()]

    def review(self, search: Search, progress: Progress) -> Review:
        return review_label_sets(search, self._indicators, self._names, progress)

    def style_searches(self, search: Search) -> list[StyleSearch]:
        """None, since a style is told from its class by the rows of other classes."""
        return []


SCANNED_LABELS: dict[str, type[Classes | LabelSets]] = {
    Classifier.task: Classes,
    MultiLabelModel.task: LabelSets,
}
"""The class that holds each task's labels, by the task's name."""
