"""Compact answers, which tell whether a model is the same one, and whether it is deterministic."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from textarmor.core.edits import Candidate

TOLERANCE = 1e-3  # far above what batching, threads or a change of device can move


class Reply(NamedTuple):
    """What a model said to one text."""

    outcome: str
    """The decision and any guard's verdict as one string, which is only ever compared."""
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
    """Whether it was made during a search, where a surrogate or a lower precision may answer."""


def spread_sample[Item](items: Sequence[Item], most: int) -> Sequence[Item]:
    """Every nth item, with the smallest n that gives at most `most` items."""
    step = math.ceil(len(items) / most)
    return items[:: max(step, 1)]
