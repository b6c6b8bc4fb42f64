"""Finding out whether a model answers by chance, by asking it again."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.input import Text
from textarmor.core.replies import Reply, spread_sample
from textarmor.models.meter import CapReached, run_meter
from textarmor.tasks.model import Answer, Model

VOTES = 20
MOST_DISSENT = 5
"""An answer that varies counts if it comes back in all but so many of `VOTES` more calls."""

_ASKED_AGAIN = 128  # the most queries that test for chance; a few texts are asked several times
_PAID_AGAIN = 16  # the same limit where answers are paid for
_CAP_SHARE = 40  # at most one in so many of a cap's queries is a repeat
_VOTING_CAP_SHARE = 4  # at most one in so many of a cap's queries looks for the rows that vary
_MOST_ROUNDS = 4
_JITTER = 0.02  # a served model's batches can move its probabilities this far

type _Ask = Callable[[Sequence[Text]], Iterable[Answer]]


class Chance(NamedTuple):
    """How far a model's answers are random."""

    found: bool = False
    """Whether the model's answers vary from call to call."""
    rows: frozenset[int] = frozenset()
    """The rows whose clean answer does not come back reliably."""


def answers_repeat(model: Model, texts: Sequence[Text], first: Sequence[Reply]) -> bool:
    """Whether the model replies to a sample of the texts as it did at first."""
    return _repeat(model.answer, texts, first, _ASKED_AGAIN)


def _repeat(ask: _Ask, texts: Sequence[Text], first: Sequence[Reply], queries: int) -> bool:
    sample = spread_sample(texts, queries)
    expected = spread_sample(first, queries)
    for _ in range(min(queries // len(sample), _MOST_ROUNDS)):
        pairs = zip(expected, ask(sample), strict=True)
        if not all(old.matches(new.reply, _JITTER) for old, new in pairs):
            return False
    return True


def find_chance(victim: Victim, examples: Sequence[Example], first: Sequence[Reply]) -> Chance:
    """Ask the model about the examples again, and compare with its `first` replies.

    Where answers are paid for, only a few are asked again. Under a cap, the rows whose own answer
    varies are looked for only if that takes a small share of it.
    """
    texts = [example.input.edited() for example in examples]
    cap = run_meter().cap or math.inf
    queries = int(min(_PAID_AGAIN, cap // _CAP_SHARE)) if victim.ledger else _ASKED_AGAIN
    found = False
    with suppress(CapReached):
        found = bool(queries) and not _repeat(victim.exact, texts, first, queries)
        if found and VOTES * len(texts) <= cap / _VOTING_CAP_SHARE:
            return Chance(found=True, rows=_varying_rows(victim, examples, first))
    return Chance(found)


def _varying_rows(
    victim: Victim, examples: Sequence[Example], first: Sequence[Reply]
) -> frozenset[int]:
    texts = [example.input.edited() for example in examples]
    dissent = np.zeros(len(texts), int)
    for _ in range(VOTES):
        pairs = zip(first, victim.exact(texts), strict=True)
        dissent += [old.outcome != new.reply.outcome for old, new in pairs]
    return frozenset(examples[i].row for i in np.flatnonzero(dissent > MOST_DISSENT).tolist())
