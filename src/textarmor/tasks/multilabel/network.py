"""A network with a sigmoid on each output."""

from collections.abc import Sequence

from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from textarmor.core.input import Text
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel
from textarmor.tasks.network import TextNetwork


class MultiLabelNetwork(TextNetwork, MultiLabelModel):
    """A network whose logits each go through a sigmoid."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return LabelPredictions.of(expit(self._logits(texts, draft)))

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return self._predict(texts, draft)

    def label_margins(self, outputs: Tensor) -> Tensor:
        """Each label's own logit, which is its margin over `NO_LABEL`."""
        return outputs

    def _margins(self, outputs: Tensor, pairs: Sequence[tuple[int, int]]) -> Tensor:
        """Against `NO_LABEL`, which is a last column of zeros, a label's margin is its logit."""
        padded = functional.pad(outputs, (0, 1))
        columns = range(padded.shape[1])
        return super()._margins(padded, [(columns[a], columns[b]) for a, b in pairs])
