"""Pipelines of transformers that are asked themselves, since no faster path is known to agree."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError, listing
from textarmor.data.tags import OUTSIDE, parse_tag
from textarmor.models.adapters.answers import checked_probabilities, decided
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import listed
from textarmor.tasks.tagging.entities import Entity, Spans, entities_of, tags_of
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.network import words_of

Scores = dict[str, float]
"""The score of each class that an answer names."""

Mention = Mapping[str, Any]
"""A token or a group of tokens, as a token-classification pipeline reports it."""

_PROBE = "hello there"
_LEAST_CHANCE = 1e-12


def class_names(config: Any) -> list[str]:
    return [str(label) for _, label in sorted(config.id2label.items())]


class PipelineModel(Classifier):
    """A text-classification or zero-shot pipeline. It is given one text at a time.

    Args:
        name: What results call the model.
        pipeline: The pipeline, with its own settings.
        classes: The classes that it is expected to have, in order.
        settings: Further arguments for each call.
    """

    def __init__(self, name: str, pipeline: Any, classes: Sequence[str], **settings: Any) -> None:
        self.name = name
        self._pipeline = pipeline
        self._settings = settings
        usual = self._ask(_PROBE)
        full = usual
        if len(usual) < len(classes):
            with suppress(TypeError):  # a subclass need not take `top_k`
                full = self._ask(_PROBE, top_k=None)
        self._asks_twice = len(full) > len(usual)
        renames = len(full) >= len(classes) and full.keys() != set(classes)
        self.labels = tuple(sorted(full) if renames else classes)
        self._classes = self.labels  # its answers keep these names if the user renames them
        self._gives_scores = len(full) == len(self.labels)
        if not self._gives_scores:
            self.notes = ("The pipeline does not score every class, so only its label is used.",)
        self.predict([_PROBE])

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        answers = [self._ask(text) for text in texts]
        best = [max(scores, key=scores.__getitem__) for scores in answers]
        decisions = decided(self.name, best, self._classes)
        if not self._gives_scores:
            return Predictions.of(np.eye(len(self._classes))[decisions])
        if self._asks_twice:  # the usual call decides, since a subclass may hold a threshold
            answers = [self._ask(text, top_k=None) for text in texts]
        rows = [[scores.get(label, 0.0) for label in self._classes] for scores in answers]
        return Predictions.of(checked_probabilities(self.name, rows, len(texts)), decisions)

    def _ask(self, text: str, **settings: Any) -> Scores:
        answer = self._pipeline(text, **(self._settings | settings))
        if scores := _scores(answer):
            return scores
        raise InputError(
            f"The pipeline {self.name} answered {repr(answer)[:60]}, not labels with scores. "
            "Wrap it in a function from a list of texts to probabilities."
        )


def _scores(answer: Any) -> Scores:
    match answer:
        case {"labels": labels, "scores": scores}:
            return dict(zip(map(str, labels), scores, strict=True))
        case {"label": label, "score": score}:
            return {str(label): score}
        case [*parts]:
            return {label: score for part in parts for label, score in _scores(part).items()}
    return {}


class PipelineTagger(Tagger):
    """A token-classification pipeline. Its entities are the ones that it reports."""

    notes = (
        "The pipeline scores only the entities that it reports. Every other word counts as "
        "certain, so the confidence and calibration figures say little.",
    )

    def __init__(self, name: str, pipeline: Any) -> None:
        self.name = name
        self.labels = tuple(class_names(pipeline.model.config))
        self._pipeline = pipeline
        self._tags = [parse_tag(tag) for tag in self.labels]

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        return [self._tag(text) for text in listed(texts)]

    def _tag(self, text: str) -> Tagging:
        words = words_of(text, self.tokenised)
        mentions = self._mentions(text) if words else []
        at_words = [_first_at(start, mentions) for start, _ in words]
        if any("entity_group" in mention for mention in mentions):
            found = (self._entity(text, mention) for mention in mentions)
            entities = tuple(entity for entity in found if entity.type)
            tags = tags_of(words, entities)
        else:
            tags = [self._renamed(m["entity"]) if m else OUTSIDE for m in at_words]
            entities = entities_of(words, tags)
        chances = [mention["score"] if mention else 1.0 for mention in at_words]
        return Tagging(entities, words, self._word_scores(words, tags, chances))

    def _mentions(self, text: str) -> list[Mention]:
        answer = self._pipeline(text)
        if isinstance(answer, list) and all(map(_is_mention, answer)):
            return answer
        raise InputError(
            f"The pipeline {self.name} answered {repr(answer)[:60]}. It must report each entity "
            "with its type, score, start and end, which takes a fast tokenizer."
        )

    def _entity(self, text: str, mention: Mention) -> Entity:
        """A group as an entity, without the space that some tokenizers count as part of a word."""
        end = int(mention["end"])
        start = end - len(text[mention["start"] : end].lstrip())
        return Entity(start, end, parse_tag(self._renamed(mention["entity_group"]))[1])

    def _renamed(self, tag: str) -> str:
        """The pipeline's tag or type under the name that the user gave it."""
        return self.labels[_column(self.name, tag, self._tags)]

    def _word_scores(self, words: Spans, tags: Sequence[str], chances: Sequence[float]) -> Floats:
        """Each word's tag has its reported chance, and the other tags share the rest."""
        known = [parse_tag(tag) for tag in self.labels]
        table = np.empty((len(words), len(known)))
        for row, tag, chance in zip(table, tags, chances, strict=True):
            row[:] = (1 - chance) / (len(known) - 1)
            row[_column(self.name, tag, known)] = chance
        return np.log(np.maximum(table, _LEAST_CHANCE))


def _is_mention(item: object) -> bool:
    match item:
        case {"start": int(), "end": int(), "score": _, **rest}:
            return "entity" in rest or "entity_group" in rest
    return False


def _first_at(start: int, mentions: Sequence[Mention]) -> Mention | None:
    return next((m for m in mentions if m["start"] <= start < m["end"]), None)


def _column(name: str, tag: str, known: Sequence[tuple[str, str]]) -> int:
    """The index of the tag, or else of the first tag of its type."""
    place, kind = parse_tag(tag)
    if (place, kind) in known:
        return known.index((place, kind))
    kinds = [own for _, own in known]
    if kind not in kinds:
        raise InputError(
            f"The pipeline {name} answered {tag}, but its model's types are "
            f"{listing(sorted(set(kinds) - {''}))}. Name its tags in the model's id2label."
        )
    return kinds.index(kind)
