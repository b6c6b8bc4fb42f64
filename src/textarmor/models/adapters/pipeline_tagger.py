"""A token-classification pipeline of transformers that is called on each text."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

import numpy as np
lazy from transformers import Pipeline

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError, listing
from textarmor.data.tags import OUTSIDE, parse_tag
from textarmor.runtime.families import class_names
from textarmor.tasks.model import listed
from textarmor.tasks.tagging.entities import Entity, entities_of, tags_of
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.network import words_of

_MIN_PROBABILITY = 1e-12


class _Mention(TypedDict):
    """A token with its `entity` tag, or a group of tokens with its `entity_group` type."""

    start: int
    end: int
    score: float
    entity: NotRequired[str]
    entity_group: NotRequired[str]


class PipelineTagger(Tagger):
    """A token-classification pipeline. Its entities are the ones that it reports."""

    notes = (
        "The pipeline scores only the entities that it reports. Every other word counts as "
        "certain, so the confidence and calibration figures say little.",
    )

    def __init__(self, name: str, pipeline: Pipeline) -> None:
        self.name = name
        self.labels = tuple(class_names(pipeline.model))
        self._pipeline = pipeline
        self._tags = [parse_tag(tag) for tag in self.labels]
        """The tags in the pipeline's answers, which stay if the user renames `labels`."""

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        """The entities that the pipeline reports in each text."""
        return [self._tag(text) for text in listed(texts)]

    def _tag(self, text: str) -> Tagging:
        words = words_of(text, self.tokenised)
        mentions = self._mentions(text) if words else []
        word_mentions = [_mention_at(start, mentions) for start, _ in words]
        if any("entity_group" in mention for mention in mentions):
            groups = (self._entity(text, mention) for mention in mentions)
            entities = tuple(entity for entity in groups if entity.type)
            tags = tags_of(words, entities)
        else:
            tags = [self._word_tag(mention) for mention in word_mentions]
            entities = entities_of(words, tags)
        confidences = [mention["score"] if mention else 1.0 for mention in word_mentions]
        return Tagging(entities, words, self._log_probabilities(tags, confidences))

    def _mentions(self, text: str) -> list[_Mention]:
        answer = self._pipeline(text)
        if isinstance(answer, list) and all(map(_is_mention, answer)):
            return answer
        raise InputError(
            f"The pipeline {self.name} answered {repr(answer)[:60]}. It must report each entity "
            "with its type, score, start and end, which takes a fast tokenizer."
        )

    def _word_tag(self, mention: _Mention | None) -> str:
        return self._renamed(mention["entity"]) if mention else OUTSIDE

    def _entity(self, text: str, mention: _Mention) -> Entity:
        """A group as an entity, without the space that some tokenizers count as part of a word."""
        end = int(mention["end"])
        start = end - len(text[mention["start"] : end].lstrip())
        _, entity_type = parse_tag(self._renamed(mention["entity_group"]))
        return Entity(start, end, entity_type)

    def _renamed(self, tag: str) -> str:
        """The pipeline's tag or type under the name that the user gave it."""
        return self.labels[self._index(tag, self._tags)]

    def _log_probabilities(self, tags: Sequence[str], confidences: Sequence[float]) -> Floats:
        """Each word's tag has its reported probability, and the other tags share the rest."""
        known = [parse_tag(tag) for tag in self.labels]
        probabilities = np.empty((len(tags), len(known)))
        for row, tag, confidence in zip(probabilities, tags, confidences, strict=True):
            row[:] = (1 - confidence) / (len(known) - 1)
            row[self._index(tag, known)] = confidence
        return np.log(np.maximum(probabilities, _MIN_PROBABILITY))

    def _index(self, tag: str, known: Sequence[tuple[str, str]]) -> int:
        """The index of the tag, or else of the first tag of its type."""
        prefix, entity_type = parse_tag(tag)
        if (prefix, entity_type) in known:
            return known.index((prefix, entity_type))
        types = [known_type for _, known_type in known]
        if entity_type not in types:
            raise InputError(
                f"The pipeline {self.name} answered {tag}, but its model's types are "
                f"{listing(sorted(set(types) - {''}))}. Name its tags in the model's id2label."
            )
        return types.index(entity_type)


def _is_mention(item: object) -> bool:
    match item:
        case {"start": int(), "end": int(), "score": _, **rest}:
            return "entity" in rest or "entity_group" in rest
    return False


def _mention_at(offset: int, mentions: Sequence[_Mention]) -> _Mention | None:
    covering = (mention for mention in mentions if mention["start"] <= offset < mention["end"])
    return next(covering, None)
