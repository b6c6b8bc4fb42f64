"""The model around a network that `train` made: one of our own, or a fine-tuned transformer."""

from collections.abc import Sequence

from textarmor.models.trained import TrainedClassifier, TrainedMultiLabel
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.classification.network import NetworkModel
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.network import MultiLabelNetwork
from textarmor.tasks.task import Task


class _Classifier(TrainedClassifier, NetworkModel):
    """A softmax on the network's logits."""


class _MultiLabel(TrainedMultiLabel, MultiLabelNetwork):
    """A sigmoid on each of the network's logits."""


_TEXT_MODELS: dict[str, type[_Classifier | _MultiLabel]] = {
    _Classifier.task: _Classifier,
    _MultiLabel.task: _MultiLabel,
}


def trained_network(
    task: Task, name: str, labels: Sequence[str], encoder: Encoder, fields: int
) -> Model:
    """The task's model around an encoder that learnt from inputs of so many fields."""
    model: Model
    if task.name in _TEXT_MODELS:
        model = _TEXT_MODELS[task.name](name, labels, encoder)
        model.fields = fields
    else:
        model = task.network_model(name, labels, encoder)
    return model
