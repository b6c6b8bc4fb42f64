"""What explanations ask of the tasks that label whole texts."""

from typing import NamedTuple

from textarmor.core.errors import InputError
from textarmor.tasks.classification.model import ClassAnswer, Classifier
from textarmor.tasks.model import Answer, Model
from textarmor.tasks.multilabel.model import LabelAnswer, MultiLabelModel
from textarmor.tasks.table import task_of

type Explainable = Classifier | MultiLabelModel
"""A model that gives a text one probability for each label."""


class Decision(NamedTuple):
    """A model's answer to one text, as `explain` needs it."""

    prediction: str | list[str]
    towards: list[str]
    """The labels to explain: the predicted ones, or the likeliest if there are none."""


def require_explainable(model: Model) -> Explainable:
    """Refuse a model whose labels belong to spans, since a text then has no one set of weights."""
    if not isinstance(model, Classifier | MultiLabelModel):
        kind = task_of(model).model_noun
        raise InputError(f"{model.name} is a {kind}, and explain is made for classifiers.")
    return model


def decision_of(model: Explainable, answer: Answer) -> Decision:
    """What the model decided in one of its answers."""
    if isinstance(answer, ClassAnswer):
        return Decision(answer.prediction(model.labels), [model.labels[answer.decision]])
    assert isinstance(answer, LabelAnswer)
    predicted = answer.named(model.labels)
    likeliest = model.labels[answer.probabilities.argmax()]
    return Decision(predicted, predicted or [likeliest])
