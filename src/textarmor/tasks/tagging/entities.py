"""Entities, and the tags of words that spell them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textarmor.data.tags import OUTSIDE, parse_tag


class Entity(NamedTuple):
    start: int
    end: int
    type: str


Spans = Sequence[tuple[int, int]]


def entities_of(words: Spans, tags: Iterable[str]) -> tuple[Entity, ...]:
    """As CoNLL's scorer reads tags, in any scheme: an I that continues nothing starts an entity."""
    found: list[Entity] = []
    open_type = ""
    for (start, end), tag in zip(words, tags, strict=True):
        place, kind = parse_tag(tag)
        if kind and kind == open_type and place in "IE":
            found[-1] = found[-1]._replace(end=end)
        elif kind:
            found.append(Entity(start, end, kind))
        open_type = kind if place in "BI" else ""
    return tuple(found)


def tags_of(words: Spans, entities: Iterable[Entity]) -> list[str]:
    """In IOB2."""
    tags = [OUTSIDE] * len(words)
    for entity in entities:
        inside = [i for i, (a, b) in enumerate(words) if a < entity.end and b > entity.start]
        for i in inside:
            tags[i] = f"{'B' if i == inside[0] else 'I'}-{entity.type}"
    return tags
