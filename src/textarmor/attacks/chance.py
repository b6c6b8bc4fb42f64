"""Finding out whether a model answers by chance, by asking it again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textarmor.core.dataset import Example
from textarmor.core.input import Text
from textarmor.core.replies import Reply, spread_sample
from textarmor.tasks.model import Model

VOTES = 20
MOST_DISSENT = 5
"""An answer that varies counts if it comes back in all but so many of `VOTES` more calls."""

_ASKED_AGAIN = 128  # texts, or a few texts several times
_MOST_ROUNDS = 4
_JITTER = 0.02  # a served model's batches can move its probabilities this far


class Chance(NamedTuple):
    """How far a model's answers are random."""

    found: bool = False
    """Whether the model's answers vary from call to call."""
    rows: frozenset[int] = frozenset()
    """The rows whose clean answer does not come back reliably."""


def answers_repeat(model: Model, texts: Sequence[Text], first: Sequence[Reply]) -> bool:
    """Whether the model replies to a sample of the texts as it did at first."""
    sample = spread_sample(texts, _ASKED_AGAIN)
    expected = spread_sample(first, _ASKED_AGAIN)
    for _ in range(min(_ASKED_AGAIN // len(sample), _MOST_ROUNDS)):
        pairs = zip(expected, model.replies(sample), strict=True)
        if not all(old.matches(new, _JITTER) for old, new in pairs):
            return False
    return True


def find_chance(model: Model, examples: Sequence[Example], first: Sequence[Reply]) -> Chance:
    """Ask the model about the examples again, and compare with its `first` replies."""
    texts = [example.input.edited() for example in examples]
    if answers_repeat(model, texts, first):
        return Chance()
    dissent = np.zeros(len(texts), int)
    for _ in range(VOTES):
        pairs = zip(first, model.replies(texts), strict=True)
        dissent += [old.outcome != new.outcome for old, new in pairs]
    rows = frozenset(examples[i].row for i in np.flatnonzero(dissent > MOST_DISSENT).tolist())
    return Chance(found=True, rows=rows)
