"""What an attack wants from a classifier, and from a tagger."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from textarmor.core.edits import Candidate
from textarmor.tasks.attempts import Attempt
from textarmor.text.words import Word


class Finding(NamedTuple):
    """A candidate, the model's answer to it, and what that means for the goal."""

    edits: Candidate
    answer: Any
    reached: bool
    margin: float
    """How far the goal still is. It falls below zero at the decision boundary."""
    settled: bool
    """Whether more edits could do no more harm worth having."""


class Goal(ABC):
    """What an attack on one example wants, and what a search may know about that."""

    trusts_draft = False
    """Whether a draft is close enough to the model for the figures that count no success."""
    tokenised = False
    """Whether the text is one sentence of tokens, with spaces between them."""
    targets: Sequence[tuple[int, int, str]] = ()
    """The start, end and type of each span whose label is at stake. Empty for a whole text's."""

    def why_unattackable(self) -> str | None:
        """Why there is nothing to aim at, although the model is right."""
        return None

    def editable(self, words: list[Word], keeps_words: bool) -> list[Word]:
        """Those words that an attack may edit. `keeps_words` is true if it only respells them."""
        return words

    def target_margins(self, edits: Candidate, answer: Any) -> list[float | None]:
        """For each of the `targets`, how far it is from being broken. None if it is."""
        return []

    def contest(self, answer: Any) -> tuple[int, int]:
        """For a whole text's label: the class to bring down, and the one to overtake it."""
        raise NotImplementedError

    @abstractmethod
    def judge(self, edits: Candidate, answer: Any) -> Finding: ...

    @abstractmethod
    def is_right(self, clean: Any) -> bool:
        """Whether there is anything to break."""

    @abstractmethod
    def row(self, common: dict[str, Any], shown: Finding, strongest: Finding) -> Attempt: ...
