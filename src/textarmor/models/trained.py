"""Models that `train` made. Each reads inputs of as many fields as it learnt from, and no other."""

from abc import ABC
from collections.abc import Sequence

from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Model, listed
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel


class Trained(Model, ABC):
    """A model that knows the form of its training inputs."""

    fields: int = 1
    """The number of texts in each input. It is 2 for pairs."""

    def require_fields(self, texts: Sequence[Text]) -> None:
        """Refuse single texts if the model learnt from pairs, and the reverse."""
        for text in listed(texts):
            given = len(text) if isinstance(text, tuple) else 1
            if given != self.fields:
                raise InputError(
                    f"{self.name} was trained on {input_noun(self.fields)}, and not on "
                    f"{input_noun(given)}. Name as many columns with --text-column as it learnt."
                )


class TrainedClassifier(Trained, Classifier, ABC):
    """Its `_predict` is given single texts or pairs, whichever it learnt from."""

    def predict(self, texts: Sequence[Text], *, draft: bool = False) -> Predictions:
        self.require_fields(texts)
        return super().predict(texts, draft=draft)

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(texts, draft)  # type: ignore[arg-type]


class TrainedMultiLabel(Trained, MultiLabelModel, ABC):
    """Its `_predict` is given single texts or pairs, whichever it learnt from."""

    def predict(self, texts: Sequence[Text], *, draft: bool = False) -> LabelPredictions:
        self.require_fields(texts)
        return super().predict(texts, draft=draft)

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return self._predict(texts, draft)  # type: ignore[arg-type]


def trained_fields(model: Model) -> int:
    """The number of texts in each input that the model learnt from."""
    return model.fields if isinstance(model, Trained) else 1


def input_noun(fields: int) -> str:
    """What messages call inputs of so many fields."""
    return {1: "single texts", 2: "pairs"}.get(fields, f"rows of {fields} texts")
