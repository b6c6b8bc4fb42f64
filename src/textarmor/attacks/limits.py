"""The limits and rules that an attack keeps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from textarmor.core.edits import Candidate
from textarmor.text.words import Offer, Word

DEFAULT_FILLER_WORDS = 30

Proposer = Callable[[Word], Sequence[str]]
"""The replacements to consider for a word."""

Rule = Callable[[Word, Sequence[str]], Sequence[str]]
"""Those of a word's replacements that are allowed."""

Kind = Literal["characters", "words", "names", "additions", "sentences"]
"""What an attack changes."""


@dataclass(frozen=True)
class BatchedRule:
    """A rule that runs a model, and so is best asked about many words at once."""

    many: Callable[[list[Offer]], Iterable[Sequence[str]]]
    """The allowed replacements for each word and its proposed ones."""

    def __call__(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        return next(iter(self.many([(word, tuple(options))])))


@dataclass(frozen=True)
class Limits:
    """What the user allows every attack."""

    budgets: tuple[int, ...] = (3,)
    """The word budgets: limits on the words changed, in rising order. Each is searched in turn."""
    max_chars: int | None = None
    """The most character operations that `characters` makes in a text. None is one a word."""
    max_filler_words: int = DEFAULT_FILLER_WORDS
    min_similarity: float = 0.0
    max_queries: int | None = None
    """The most queries that one attack may spend on one text."""
    language_rules: bool = True
    """Whether each attack's own rules hold."""
    rules: tuple[Rule, ...] = ()
    """The user's own rules, which always hold."""
    thrifty: bool = False
    """Whether the run has a cap on its total queries. The first success then ends a search."""


class AttackTraits(Protocol):
    """What a trial must know of its attack."""

    @property
    def name(self) -> str: ...

    @property
    def rules(self) -> tuple[Rule, ...]: ...

    @property
    def kind(self) -> Kind: ...

    @property
    def budgeted(self) -> bool: ...

    @property
    def max_chars(self) -> int | None: ...

    @property
    def preference(self) -> Callable[[str, Candidate], float] | None: ...
