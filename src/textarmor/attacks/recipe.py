"""An attack is a short recipe: what to propose, which rules to keep, and how to search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textarmor.attacks.scheduler import Steps
from textarmor.language.words import Word

if TYPE_CHECKING:
    from textarmor.attacks.trial import Trial

Proposer = Callable[[Word], Sequence[str]]
"""The replacements to consider for a word."""

Rule = Callable[[Word, Sequence[str]], Sequence[str]]
"""Those of a word's replacements that are allowed."""

Search = Callable[["Trial"], Steps[None]]
"""Tries candidates on one text. It never reports success: the trial judges that."""


@dataclass(frozen=True)
class Attack:
    name: str
    propose: Proposer
    rules: tuple[Rule, ...]
    search: Search
    character_level: bool = False
    """Such edits have no similarity limit by default, and the meaning judge does not read them."""


@dataclass(frozen=True)
class Limits:
    max_edits: int = 3
    min_similarity: float = 0.0
    max_queries: int | None = None
    language_rules: bool = True
