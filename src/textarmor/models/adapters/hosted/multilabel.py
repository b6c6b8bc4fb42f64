"""A model behind a URL that scores each label by itself."""

from collections.abc import Callable, Sequence

from textarmor.core.input import Text
from textarmor.models.adapters.hosted.client import Client
from textarmor.models.adapters.hosted.model import HostedModel
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel


class HostedMultiLabel(HostedModel, MultiLabelModel):
    """A wire format gives it `classify`, which sends one request. Several threads call that."""

    def __init__(
        self,
        client: Client,
        labels: Sequence[str],
        classify: Callable[[Sequence[Text]], LabelPredictions],
        *,
        reads_pairs: bool,
    ) -> None:
        self.name = client.name
        self.labels = tuple(labels)
        self.client = client
        self._classify = classify
        self._reads_pairs = reads_pairs

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return LabelPredictions.joined(self.client.in_batches(self._classify, texts))

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return self._predict(texts if self._reads_pairs else self.single(texts), draft)
