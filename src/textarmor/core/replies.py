"""A model's answers in a short form, by which it is recognised and checked for chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textarmor.core.edits import Candidate
from textarmor.core.model import Model, Predictions
from textarmor.core.tagger import Tagger, Tagging

TOLERANCE = 1e-3  # far above what batching, threads or a change of device can move


class Reply(NamedTuple):
    outcome: str
    """The class or the entities, and a guard's verdict."""
    confidence: float

    @classmethod
    def of_class(cls, decision: int, verdict: int, confidence: float) -> Reply:
        return cls(f"{decision} {verdict}", round(confidence, 5))

    @classmethod
    def of_tagging(cls, tagging: Tagging) -> Reply:
        spans = [f"{entity.start}-{entity.end}:{entity.type}" for entity in tagging.entities]
        confidence = np.exp(tagging.scores.max(axis=1)).mean() if tagging.scores.size else 1
        return cls(f"{spans} {tagging.verdict}", round(float(confidence), 5))

    def matches(self, other: Reply, tolerance: float = TOLERANCE) -> bool:
        close = abs(self.confidence - other.confidence) <= tolerance
        return close and self.outcome == other.outcome


class Query(NamedTuple):
    """An attacked text, given as its edits, and the reply to it."""

    edits: Candidate
    reply: Reply
    draft: bool
    """Whether the search asked, and so a surrogate or a lower precision may have answered."""


def replies(found: Predictions | Sequence[Tagging]) -> list[Reply]:
    if not isinstance(found, Predictions):
        return [Reply.of_tagging(tagging) for tagging in found]
    columns = found.decisions.tolist(), found.verdicts.tolist(), found.confidence.tolist()
    return list(map(Reply.of_class, *columns, strict=True))


def replies_to(model: Model | Tagger, texts: Sequence[str]) -> list[Reply]:
    return replies(model.tag(texts) if isinstance(model, Tagger) else model.predict(texts))


def spread_sample[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many items, at even steps from the first."""
    return items[:: -(-len(items) // most) or 1]
