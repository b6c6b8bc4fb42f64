"""A model's answers in a short form, by which it is recognised and checked for chance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from textarmor.core.edits import Candidate

TOLERANCE = 1e-3  # far above what batching, threads or a change of device can move


class Reply(NamedTuple):
    """What a model said to one text."""

    outcome: str
    """The class or the entities, and a guard's verdict."""
    confidence: float

    def matches(self, other: Reply, tolerance: float = TOLERANCE) -> bool:
        """Whether the outcome is the same, and the confidence within the tolerance."""
        close = abs(self.confidence - other.confidence) <= tolerance
        return close and self.outcome == other.outcome


class Query(NamedTuple):
    """An attacked text, given as its edits, and the reply to it."""

    edits: Candidate
    reply: Reply
    draft: bool
    """Whether the search asked, and so a surrogate or a lower precision may have answered."""


def spread_sample[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many items, at even steps from the first."""
    step = math.ceil(len(items) / most)
    return items[:: max(step, 1)]
