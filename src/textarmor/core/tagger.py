"""What the rest of the package asks of a model that finds entities."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textarmor.core.dataset import Entity
from textarmor.core.model import ACCEPT, Floats, Reader

OUTSIDE = "O"
UNTYPED = "ENTITY"
"""The type of an entity whose tags name none, such as a bare B and I."""
PLACES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S", "W": "S"}
"""The letters of IOB, BIOES, BILOU, BMES and BMEWO, each as BIOES writes it."""
Spans = Sequence[tuple[int, int]]


class Tagging(NamedTuple):
    """A tagger's answer to one text."""

    entities: tuple[Entity, ...]
    words: Spans
    scores: Floats
    """Each word's log-probability of each tag."""
    verdict: int = ACCEPT

    def reordered(self, order: list[int]) -> Tagging:
        return self._replace(scores=self.scores[:, order])


class Tagger(Reader, ABC):
    """Its `labels` are tags, such as O, B-PER and I-PER."""

    tokenised: bool = False
    """Whether texts come as tokens with spaces between, as tagged data does."""

    @abstractmethod
    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]: ...

    @property
    def types(self) -> list[str]:
        return sorted({parse_tag(tag)[1] for tag in self.labels} - {""})


def parse_tag(tag: str) -> tuple[str, str]:
    """A tag's place in its entity (B, I, E, S or O) and its type. A bare type continues one."""
    tag = tag.strip()
    if tag.upper() in (OUTSIDE, ""):
        return OUTSIDE, ""
    if tag[0].upper() in PLACES and tag[1:2] in ("", "-", "_"):
        return PLACES[tag[0].upper()], tag[2:] or UNTYPED
    if tag[-2:-1] == "-" and tag[-1] in PLACES:  # as in PER-B
        return PLACES[tag[-1]], tag[:-2]
    return "I", tag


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
