"""The evidence of an audit: what one attack did to one text."""

from math import inf
from typing import Literal, Self

from textarmor.core.edits import Candidate, Edit, words_changed
from textarmor.core.records import Record

Status = Literal[
    "success",
    "failed",
    "misclassified",
    "in_review",
    "out_of_queries",
    "not_applicable",
    "error",
    "skipped",
]

UNTRIED = "the cap left it untried"
CUT_SHORT = "the cap cut it short"
NOTHING = "(nothing)"
"""The side of a confusion that has no label or entity."""

type TrainingRow = dict[str, str | list[str]]
"""A text with its true label, under the titles by which `train` finds them."""


class EditRecord(Record):
    """One edit, as it is saved."""

    start: int
    """Where it starts in the clean text."""
    end: int
    """Where it ends in the clean text."""
    old: str
    """What stood there."""
    new: str
    """What stands there after the edit."""


def edit_records(text: str, edits: Candidate) -> list[EditRecord]:
    """The edits of a text, each with what it replaces."""
    return [EditRecord(**edit._asdict(), old=text[edit.start : edit.end]) for edit in edits]


class Edited(Record):
    """A record of an edited text."""

    edits: list[EditRecord]
    """The edits, in the order of the text."""

    @property
    def candidate(self) -> Candidate:
        """Its edits, as a search takes them."""
        return tuple(Edit(edit.start, edit.end, edit.new) for edit in self.edits)


class Candidates(Record):
    """How many edits and edited texts met each check, and how many it refused."""

    proposed: int = 0
    """Edits that the attack proposed."""
    refused_by_rules: int = 0
    """Edits that the language rules forbade."""
    similarity_checked: int = 0
    """Texts whose similarity to the original was measured."""
    refused_by_similarity: int = 0
    """Texts that fell under the similarity limit."""
    entailment_checked: int = 0
    """Texts that the entailment filter read."""
    refused_by_entailment: int = 0
    """Texts that the entailment filter refused."""
    confirmations: int = 0
    """Queries to the model as the user gave it, to confirm a candidate."""
    refused_as_chance: int = 0
    """Texts that fooled the model once, but not when it was asked again."""


class Attempt(Edited):
    """One attack on one text. Each task adds the label and the prediction."""

    row: int
    """The row's number in the data, from 0."""
    attack: str
    """The attack's name."""
    status: Status
    """How the attack ended."""
    text: str
    """The clean text."""
    adversarial: str | None
    """The success with the fewest edits. Without one, the row describes the clean text."""
    within_budget: bool
    """Whether the word budget limits its edits. Padding and some attacks have no such budget."""
    similarity: float | None
    """The cosine of the clean and the adversarial text's sentence embeddings."""
    queries: int
    """The texts that the search put to the model."""
    meaning_kept: bool | None = None
    """The meaning judge's opinion of a success, if it was asked."""
    replayed: bool = False
    """Whether the success is an earlier audit's, which the fresh search missed."""
    candidates: Candidates
    """What became of the edits that the attack proposed."""
    error: str | None = None
    """What went wrong, if it ended in `error`."""
    reason: str | None = None
    """Why it ended `not_applicable` or `skipped`, or how the run's cap stopped it."""
    partial: bool = False
    """Whether the text was too long to be searched to its end."""
    in_sample: bool = True
    """Whether the row counts in the attack's own figures. Every row counts in the worst case."""

    @property
    def stratum(self) -> str | None:
        """The row's class, if it has just one."""
        return None

    @property
    def classes(self) -> list[str]:
        """The classes under whose figures the row is counted."""
        return [] if self.stratum is None else [self.stratum]

    @property
    def attackable(self) -> bool:
        """Whether its label gives an attack anything to aim at."""
        return True

    @property
    def words(self) -> float:
        """The number of words that it changed, or infinity if it has no word budget."""
        return words_changed(edit.old for edit in self.edits) if self.within_budget else inf

    @property
    def is_padding(self) -> bool:
        """Whether it tests the length limit. In audits of version 0.3, `evasion` did that too."""
        return self.attack == "padding" or (self.attack == "evasion" and not self.within_budget)

    @property
    def confusions(self) -> list[tuple[str, str]]:
        """For a success: each class that was lost, with what the model gave in its place."""
        return []

    @property
    def mistake(self) -> str:
        """For a success: what the model got wrong, in a few words."""
        return ", ".join(f"“{label}” read as “{given}”" for label, given in self.confusions)

    def training_row(self) -> TrainingRow | None:
        """For a success: its text and its true label, unless the label cannot be written down."""
        return None

    @property
    def is_realistic_success(self) -> bool:
        """Whether it succeeded without padding, and the meaning judge does not reject it."""
        return self.status == "success" and not self.is_padding and self.meaning_kept is not False

    @property
    def resolved(self) -> bool:
        """Whether the attack ran to its end, and the model answered it."""
        return self.status in ("success", "failed")

    @property
    def capped(self) -> bool:
        """Whether the run's cap kept the attack from starting, or from ending."""
        return self.reason in (UNTRIED, CUT_SHORT)

    @property
    def started(self) -> bool:
        """False if the row was skipped, or left by the cap, before the attack's first query."""
        return bool(self.queries) or not (self.capped or self.status == "skipped")

    def stopped_by_cap(self) -> Self:
        """The same row, as one that the run's cap left unfinished."""
        reason = CUT_SHORT if self.queries else UNTRIED
        return self.model_copy(update={"status": "out_of_queries", "reason": reason})

    def skipped(self) -> Self:
        """The same row, as one that needs this attack no more."""
        reason = "another attack broke the row"
        return self.model_copy(update={"status": "skipped", "reason": reason})

    @property
    def reviewed(self) -> bool:
        """Whether a guard sent the text, or the strongest attack on it, to review."""
        return False

    def untested(self, reason: str) -> Self:
        """The same row, as no evidence for the model or against it."""
        return self.model_copy(update={"status": "not_applicable", "reason": reason})

    @property
    def correct(self) -> bool:
        """Whether the model was right on the clean text."""
        return self.status not in ("misclassified", "in_review")
