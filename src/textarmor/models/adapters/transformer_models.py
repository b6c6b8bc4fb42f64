"""The models around a Hugging Face network. Unlike our own architectures, they read pairs."""

from collections.abc import Sequence
from typing import cast

from textarmor.core.input import Text
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.classification.model import Predictions
from textarmor.tasks.classification.network import NetworkModel
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.model import LabelPredictions
from textarmor.tasks.multilabel.network import MultiLabelNetwork
from textarmor.tasks.task import Task


class _Classifier(NetworkModel):
    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(cast(Sequence[str], texts), draft)


class _MultiLabel(MultiLabelNetwork):
    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return self._predict(cast(Sequence[str], texts), draft)


_PAIR_READERS = {_Classifier.task: _Classifier, _MultiLabel.task: _MultiLabel}


def transformer_model(task: Task, name: str, labels: Sequence[str], encoder: Encoder) -> Model:
    """The task's model around the encoder."""
    model: Model = _PAIR_READERS.get(task.name, task.network_model)(name, labels, encoder)
    return model
