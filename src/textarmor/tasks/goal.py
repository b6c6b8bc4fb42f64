"""The goal of an attack on one example. Each task defines its own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textarmor.core.edits import Candidate
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.model import Answer
from textarmor.text.words import Word


class Finding[A: Answer = Any](NamedTuple):
    """A candidate, the model's answer to it, and what that means for the goal."""

    edits: Candidate
    answer: A
    reached: bool
    margin: float
    """How far the goal still is. It falls below zero at the decision boundary."""
    settled: bool
    """Whether the search can stop, because more edits would add no harm that matters."""


class Goal[A: Answer = Any](ABC):
    """What an attack on one example wants, and what a search may know about that."""

    trusts_draft = False
    """Whether a lower-precision answer may stand for a candidate that is no success."""
    tokenised = False
    """Whether the text is one sentence of tokens, with spaces between them."""
    targets: Sequence[tuple[int, int, str]] = ()
    """The start, end and type of each span under attack. Empty if the whole text has the label."""

    @abstractmethod
    def is_right(self, clean: A) -> bool:
        """Whether the answer to the clean text is right. Only then is the text attacked."""

    @abstractmethod
    def judge(self, edits: Candidate, answer: A) -> Finding[A]:
        """How near the answer to an edited text is to the goal."""

    @abstractmethod
    def row(
        self, common: Mapping[str, object], shown: Finding[A], strongest: Finding[A]
    ) -> Attempt:
        """The evidence of a finished attack.

        `common` has the fields of `Attempt`. `shown` is the success with the fewest edits, or else
        the clean text. `strongest` is the candidate that did most harm.
        """

    def why_unattackable(self) -> str | None:
        """Why there is nothing to aim at, although the model is right."""
        return None

    def editable(self, words: list[Word], keeps_words: bool) -> list[Word]:
        """The words that an attack may edit. `keeps_words` is true if it only respells them."""
        return words

    def target_margins(self, edits: Candidate, answer: A) -> list[float | None]:
        """The margin of each of the `targets`, or None for one that is broken."""
        return []

    def contest(self, answer: A) -> tuple[int, int]:
        """The output to bring down, and the one to overtake it. A goal with `targets` has none."""
        raise NotImplementedError

    def rivals(self, answer: A) -> list[int]:
        """Each output whose win would reach the goal, the nearest first."""
        _, rival = self.contest(answer)
        return [rival]


def guarded_margin(margin: float, suspicion: float, *, wrong: bool, reached: bool) -> float:
    """A margin that leads a search past a guard. Without a guard, it is the model's own.

    A guard is most suspicious near the decision boundary. So a wrong answer that is still in
    review keeps a positive margin, and the search goes on until the guard accepts it.
    """
    if not np.isfinite(suspicion):
        return margin
    if reached:
        return min(suspicion, 0)
    # The exponential keeps the margins' order, and makes every one of them positive.
    distance = np.exp(np.clip(margin, -30, 30) / 4)
    if wrong:
        distance += 0.05 * np.tanh(suspicion)
    return float(distance)
