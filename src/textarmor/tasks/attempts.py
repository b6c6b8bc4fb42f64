"""The evidence of an audit: what one attack did to one text."""

from math import inf
from typing import Literal, Self

from textarmor.core.edits import Candidate, Edit, words_changed
from textarmor.core.records import Record

Status = Literal[
    "success", "failed", "misclassified", "in_review", "out_of_queries", "not_applicable", "error"
]


class EditRecord(Record):
    start: int
    end: int
    old: str
    new: str


def edit_records(text: str, edits: Candidate) -> list[EditRecord]:
    return [EditRecord(**edit._asdict(), old=text[edit.start : edit.end]) for edit in edits]


class Edited(Record):
    edits: list[EditRecord]

    @property
    def candidate(self) -> Candidate:
        return tuple(Edit(edit.start, edit.end, edit.new) for edit in self.edits)


class Candidates(Record):
    proposed: int = 0
    refused_by_rules: int = 0
    similarity_checked: int = 0
    refused_by_similarity: int = 0
    entailment_checked: int = 0
    refused_by_entailment: int = 0
    confirmations: int = 0
    refused_as_chance: int = 0
    """They fooled the model once, but not when it was asked again."""


class Attempt(Edited):
    row: int
    attack: str
    status: Status
    text: str
    adversarial: str | None
    """The success with the fewest edits. Without one, the row describes the clean text."""
    within_budget: bool
    """False for an attack that has no word budget, and for padding."""
    similarity: float | None
    queries: int
    meaning_kept: bool | None = None
    replayed: bool = False
    """Whether the success is an earlier audit's, which the fresh search missed."""
    candidates: Candidates
    error: str | None = None
    reason: str | None = None
    """Why it ended `not_applicable`."""
    partial: bool = False
    """Whether the text was too long to be searched to its end."""

    @property
    def stratum(self) -> str | None:
        """The row's class, if it has just one."""
        return None

    @property
    def attackable(self) -> bool:
        """Whether its label gives an attack anything to aim at."""
        return True

    @property
    def words(self) -> float:
        """The budget that its success needs."""
        return words_changed(edit.old for edit in self.edits) if self.within_budget else inf

    @property
    def resolved(self) -> bool:
        """Whether the attack ran to its end, and the model answered it."""
        return self.status in ("success", "failed")

    def untested(self, reason: str) -> Self:
        """The same row, as no evidence for the model or against it."""
        return self.model_copy(update={"status": "not_applicable", "reason": reason})

    @property
    def correct(self) -> bool:
        """Whether there was anything to break."""
        return self.status not in ("misclassified", "in_review")
