"""Any neural classifier: a user's transformer, or one of our own networks."""

from collections.abc import Sequence

from scipy.special import softmax

from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.network import TextNetwork


class NetworkModel(TextNetwork, Classifier):
    """A network whose logits go through a softmax."""

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        return Predictions.of(softmax(self._logits(texts, draft), axis=1))
