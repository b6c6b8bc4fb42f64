"""An attack is a short recipe: what to propose, which rules to keep, and how to search."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from textarmor.attacks.scheduler import Steps
from textarmor.language.words import Offer, Word

if TYPE_CHECKING:
    from textarmor.attacks.trial import Trial

Proposer = Callable[[Word], Sequence[str]]
"""The replacements to consider for a word."""

Rule = Callable[[Word, Sequence[str]], Sequence[str]]
"""Those of a word's replacements that are allowed."""

Search = Callable[["Trial"], Steps[None]]
"""Tries candidates on one text. It never reports success: the trial judges that."""

Kind = Literal["characters", "words", "names", "additions", "sentences"]


@dataclass(frozen=True)
class BatchedRule:
    """A rule that runs a model, and so is best asked about many words at once."""

    many: Callable[[list[Offer]], Iterable[Sequence[str]]]

    def __call__(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        return next(iter(self.many([(word, tuple(options))])))


@dataclass(frozen=True)
class Attack:
    name: str
    propose: Proposer | None = None
    """A search that finds its own replacements needs none."""
    rules: tuple[Rule, ...] = ()
    """Its language rules, which `language_rules=False` lifts."""
    search: Search | None = None
    """By default the best one for the model, among the proposed replacements."""
    kind: Kind = "words"
    """What it changes. Characters and names have no similarity limit by default and are not judged
    for meaning. Additions and sentences have no word budget."""
    entailed: bool = False
    """Whether, as one more language rule, each edit must pass the entailment filter."""
    counted: bool = True
    """Whether its successes enter the worst case. Those that change the meaning do not."""
    english: bool = False
    """Whether it knows only English, so that its failure on another language shows nothing."""

    @property
    def judged(self) -> bool:
        return self.kind not in ("characters", "names")

    @property
    def budgeted(self) -> bool:
        return self.kind not in ("additions", "sentences")


@dataclass(frozen=True)
class Limits:
    budgets: tuple[int, ...] = (3,)
    """The most edits, rising. Each is searched in turn."""
    min_similarity: float = 0.0
    max_queries: int | None = None
    language_rules: bool = True
    rules: tuple[Rule, ...] = ()
    """The user's own, which always hold."""
