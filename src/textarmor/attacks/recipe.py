"""An attack is a short recipe: what to propose, which rules to keep, and how to search."""

from collections.abc import Callable
from dataclasses import dataclass

from textarmor.attacks.limits import Kind, Proposer, Rule
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate

Search = Callable[[Trial], Steps[None]]
"""Tries candidates on one text. It never reports success: the trial judges that."""


@dataclass(frozen=True)
class Attack:
    """An attack of your own, to give to `audit` beside the names of the built-in ones.

    Most need only a `name`, and a function that proposes replacements for a `Word`. The audit
    searches among those within the budget, and confirms each success with the model.

    Example:
        >>> import textarmor
        >>> def stretch(word):
        ...     return [word.text + word.text[-1]]
        >>> def model(texts):
        ...     return ["spam" if "prize" in text.split() else "ham" for text in texts]
        >>> attack = textarmor.Attack("stretch", propose=stretch, kind="characters")
        >>> rows = [("claim your prize", "spam"), ("see you soon", "ham")]
        >>> textarmor.audit(model, rows, attacks=[attack]).rows[0].adversarial
        'claim your prizee'
    """

    name: str
    """What results call it."""
    propose: Proposer | None = None
    """Gives the replacements for a word. A search that finds its own needs none."""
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
    preference: Callable[[str, Candidate], float] | None = None
    """Scores the edits of a clean text. Of successes with equally few edits, the one with the
    highest score is reported."""
    max_chars: int | None = None
    """The most characters that its edits may insert, replace or delete in one text."""

    @property
    def judged(self) -> bool:
        """Whether its successes are judged for meaning."""
        return self.kind not in ("characters", "names")

    @property
    def budgeted(self) -> bool:
        """Whether the word budget limits it."""
        return self.kind not in ("additions", "sentences")
