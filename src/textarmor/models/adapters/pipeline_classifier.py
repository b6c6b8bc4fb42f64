"""A classifying pipeline of transformers that is called on each text."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
lazy from transformers import Pipeline

from textarmor.core.errors import InputError
from textarmor.models.adapters.answers import checked_probabilities, decided
from textarmor.tasks.classification.model import Classifier, Predictions

type Scores = dict[str, float]
"""The score of each class that an answer names."""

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
        """Its answers keep these names if the user renames its classes."""
        self._scores_every_class = len(all_scores) == len(self.labels)
        if not self._scores_every_class:
            self.notes = ("The pipeline does not score every class, so only its label is used.",)
        self.predict([_PROBE])  # a pipeline with unfit answers is refused at once

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        answers = [self._ask(text) for text in texts]
        best = [max(scores, key=scores.__getitem__) for scores in answers]
        decisions = decided(self.name, best, self._classes)
        if not self._scores_every_class:
            return Predictions.of(np.eye(len(self._classes))[decisions])
        if self._needs_top_k:  # the default call still decides: a subclass may hold a threshold
            answers = [self._ask(text, top_k=None) for text in texts]
        rows = [[scores.get(label, 0.0) for label in self._classes] for scores in answers]
        return Predictions.of(checked_probabilities(self.name, rows, len(texts)), decisions)

    def _ask(self, text: str, **settings: object) -> Scores:
        answer = self._pipeline(text, **(self._settings | settings))
        if scores := _scores(answer):
            return scores
        raise InputError(
            f"The pipeline {self.name} answered {repr(answer)[:60]}, not labels with scores. "
            "Wrap it in a function from a list of texts to probabilities."
        )


def _scores(answer: object) -> Scores:
    """The scores in an answer of any of the shapes that pipelines give. Empty for another."""
    match answer:
        case {"labels": labels, "scores": scores}:
            return dict(zip(map(str, labels), scores, strict=True))
        case {"label": label, "score": score}:
            return {str(label): score}
        case [*parts]:
            return {label: score for part in parts for label, score in _scores(part).items()}
    return {}
