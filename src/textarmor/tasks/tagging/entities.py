"""Entities, and the tags of words that spell them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textarmor.data.tags import OUTSIDE, parse_tag


class Entity(NamedTuple):
    """A span of a text, with its type."""

    start: int
    end: int
    type: str


Spans = Sequence[tuple[int, int]]


def entities_of(words: Spans, tags: Iterable[str]) -> tuple[Entity, ...]:
    """The entities that the words' tags spell, in any scheme.

    As in CoNLL's scorer, an I that continues no entity starts one.
    """
    entities: list[Entity] = []
    open_type = ""
    for (start, end), tag in zip(words, tags, strict=True):
        prefix, entity_type = parse_tag(tag)
        if entity_type and entity_type == open_type and prefix in "IE":
            entities[-1] = entities[-1]._replace(end=end)
        elif entity_type:
            entities.append(Entity(start, end, entity_type))
        open_type = entity_type if prefix in "BI" else ""
    return tuple(entities)


def tags_of(words: Spans, entities: Iterable[Entity]) -> list[str]:
    """The IOB2 tag of each word."""
    tags = [OUTSIDE] * len(words)
    for entity in entities:
        prefix = "B"
        for index, (start, end) in enumerate(words):
            if start < entity.end and end > entity.start:
                tags[index] = f"{prefix}-{entity.type}"
                prefix = "I"
    return tags
