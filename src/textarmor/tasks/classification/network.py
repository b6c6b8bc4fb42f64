"""Any neural classifier: a user's transformer, or one of our own networks."""

from collections.abc import Sequence

from scipy.special import softmax
from torch import Tensor

from textarmor.core.input import Text
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.network import TextNetwork


class NetworkModel(TextNetwork, Classifier):
    """A network whose logits go through a softmax."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return Predictions.of(softmax(self._logits(texts, draft), axis=1))

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(texts, draft)

    def label_margins(self, outputs: Tensor) -> Tensor:
        """Each class's logit less the mean of the others."""
        count = outputs.shape[1]
        return (outputs - outputs.mean(dim=1, keepdim=True)) * count / (count - 1)
