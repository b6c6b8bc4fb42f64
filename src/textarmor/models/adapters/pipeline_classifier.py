"""A classifying pipeline of transformers that is called on each text."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np
lazy from transformers import Pipeline, TextClassificationPipeline

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.models.adapters.answers import checked_probabilities, decided
from textarmor.models.adapters.scored import ScoredMultiLabel
from textarmor.models.adapters.scores import Scores, as_matrix, scores_of
from textarmor.runtime.pretrained import as_pair
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Model, no_pairs
from textarmor.tasks.task import Task

_PROBE = "hello there"


class PipelineClassifier(Classifier):
    """A text-classification or zero-shot pipeline. It is given one text at a time.

    Args:
        name: What results call the model.
        pipeline: The pipeline, with its own settings.
        classes: The classes that it is expected to have, in order.
        settings: Further arguments for each call.
    """

    def __init__(
        self, name: str, pipeline: Pipeline, classes: Sequence[str], **settings: object
    ) -> None:
        self.name = name
        self._pipeline = pipeline
        self._settings = settings
        default_scores = self._ask(_PROBE)
        all_scores = default_scores
        if len(default_scores) < len(classes):
            with suppress(TypeError):  # a subclass need not take `top_k`
                all_scores = self._ask(_PROBE, top_k=None)
        self._needs_top_k = len(all_scores) > len(default_scores)
        has_other_names = len(all_scores) >= len(classes) and all_scores.keys() != set(classes)
        self.labels = tuple(sorted(all_scores) if has_other_names else classes)
        self._classes = self.labels
        """The names in the pipeline's answers, which stay if the user renames `labels`."""
        self._scores_every_class = len(all_scores) == len(self.labels)
        if not self._scores_every_class:
            self.notes = ("The pipeline does not score every class, so only its label is used.",)
        self.predict([_PROBE])  # a pipeline with unfit answers is refused at once

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        answers = [self._ask(text) for text in texts]
        best = [max(scores, key=scores.__getitem__) for scores in answers]
        decisions = decided(self.name, best, self._classes)
        if not self._scores_every_class:
            return Predictions.of(np.eye(len(self._classes))[decisions])
        if self._needs_top_k:  # the default call still decides: a subclass may hold a threshold
            answers = [self._ask(text, top_k=None) for text in texts]
        rows = [[scores.get(label, 0.0) for label in self._classes] for scores in answers]
        return Predictions.of(checked_probabilities(self.name, rows, len(texts)), decisions)

    _predict_pairs = _predict

    def _ask(self, text: Text, **settings: object) -> Scores:
        return _ask(self.name, self._pipeline, text, self._settings | settings)


class PipelineMultiLabel(ScoredMultiLabel):
    """A pipeline that scores each label by itself. Its arguments are `PipelineClassifier`'s."""

    def __init__(
        self, name: str, pipeline: Pipeline, classes: Sequence[str], **settings: object
    ) -> None:
        super().__init__(name, classes, self._score)
        if len(_ask(name, pipeline, _PROBE, settings)) < len(classes):
            settings["top_k"] = None
        self._pipeline = pipeline
        self._settings = settings
        self._classes = self.labels
        self.predict([_PROBE])  # a pipeline with unfit answers is refused at once

    def _score(self, texts: Sequence[Text], draft: bool) -> Floats:
        answers = [_ask(self.name, self._pipeline, text, self._settings) for text in texts]
        scores = as_matrix(self.name, answers, self._classes)
        if np.ma.is_masked(scores):
            raise InputError(
                f"The multi-label pipeline {self.name} does not score every label. Wrap it in a "
                "function from a list of texts to probabilities."
            )
        return scores


_MODELS: Mapping[str, Callable[..., Model]] = {
    kind.task: kind for kind in (PipelineClassifier, PipelineMultiLabel)
}


def called_pipeline(
    task: Task, name: str, pipeline: Pipeline, labels: Sequence[str], **settings: object
) -> Model:
    """The task's model that calls the pipeline on each text, with these further `settings`."""
    return _MODELS[task.name](name, pipeline, labels, **settings)


def _ask(name: str, pipeline: Pipeline, text: Text, settings: Mapping[str, object]) -> Scores:
    answer = pipeline(_as_input(name, pipeline, text), **settings)
    if scores := scores_of(answer):
        return scores
    raise InputError(
        f"The pipeline {name} answered {repr(answer)[:60]}, not labels with scores. "
        "Wrap it in a function from a list of texts to probabilities."
    )


def _as_input(name: str, pipeline: Pipeline, text: Text) -> str | dict[str, str]:
    if isinstance(text, str):
        return text
    if not isinstance(pipeline, TextClassificationPipeline):
        raise no_pairs(f"The pipeline {name}")
    first, second = as_pair(text)
    return {"text": first, "text_pair": second}
