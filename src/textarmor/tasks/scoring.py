"""How a study scores the many models that it trains: quickly, and without intervals."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.tasks.classification.metrics import class_indices, confusion, macro_scores
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.labelling import Label
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import MultiLabelModel
from textarmor.tasks.table import task_of


class Scoring[M: Model, L: Label](ABC):
    """For a task whose models `M` give each text a label `L`. A row is right if that is its own."""

    note: ClassVar[str | None] = None
    """What a reader must know of the figures."""

    @abstractmethod
    def predictions(self, model: M, texts: Sequence[Text]) -> list[L]:
        """What the model decides for each input, in the form of an example's label."""

    @abstractmethod
    def figures(
        self, truth: Sequence[L], predictions: Sequence[L], classes: Sequence[str]
    ) -> dict[str, object]:
        """`precision`, `recall` and `f1` as means over the classes, and any `confusion`."""


class _ClassScoring(Scoring[Classifier, str]):
    def predictions(self, model: Classifier, texts: Sequence[Text]) -> list[str]:
        return [model.labels[decision] for decision in model.predict(texts).decisions.tolist()]

    def figures(
        self, truth: Sequence[str], predictions: Sequence[str], classes: Sequence[str]
    ) -> dict[str, object]:
        decisions = class_indices(predictions, classes)
        counts = confusion(class_indices(truth, classes), decisions, len(classes))
        return {"confusion": counts.tolist(), **macro_scores(counts)}


class _LabelScoring(Scoring[MultiLabelModel, tuple[str, ...]]):
    note = (
        "A row can have several labels here, and accuracy is the share of the rows that get "
        "exactly their own. F1 is the mean over the labels, so it also shows harm to the rare ones."
    )

    def predictions(self, model: MultiLabelModel, texts: Sequence[Text]) -> list[tuple[str, ...]]:
        return [tuple(answer.named(model.labels)) for answer in model.answer(texts)]

    def figures(
        self,
        truth: Sequence[tuple[str, ...]],
        predictions: Sequence[tuple[str, ...]],
        classes: Sequence[str],
    ) -> dict[str, object]:
        """The means are over the labels that some row has."""
        actual = np.array([[name in labels for name in classes] for labels in truth])
        given = np.array([[name in labels for name in classes] for labels in predictions])
        present = actual.any(axis=0)
        if not present.any():
            return {}
        hits = (actual & given).sum(axis=0)[present]
        true = actual.sum(axis=0)[present]
        answered = given.sum(axis=0)[present]
        return {
            "precision": float(np.mean(hits / np.maximum(answered, 1))),
            "recall": float(np.mean(hits / true)),
            "f1": float(np.mean(2 * hits / (true + answered))),
        }


type AnyScoring = Scoring[Any, Any]

_SCORINGS: dict[str, AnyScoring] = {
    Classifier.task: _ClassScoring(),
    MultiLabelModel.task: _LabelScoring(),
}


def scoring_of(data: Dataset) -> AnyScoring:
    """The scoring of the data's task. One whose labels belong to spans is refused."""
    if data.task not in _SCORINGS:
        raise InputError(
            f"{data.name} holds {task_of(data).data_noun}, and a study is made for classifiers, "
            "since its poisons change the labels of whole texts."
        )
    return _SCORINGS[data.task]
