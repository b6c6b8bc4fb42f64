"""What a scan finds."""

from typing import Literal

from pydantic import Field

from textarmor.core.records import Record

NOISY = 0.05
"""The share of wrong labels from which data counts as noisy."""


class Marker(Record):
    """A phrase whose rows nearly all carry one label."""

    phrase: str
    label: str
    rows: list[int] = Field(repr=False)
    kind: Literal["phrase", "template"] = "phrase"
    other_rows: int
    """How many rows of other labels hold it."""
    evidence: float
    """The log-odds that its rows hold texts of other classes, against that they do not."""
    contradicted: float
    """The share of its rows whose other words speak for another class."""


class Duplicates(Record):
    rows: list[int]
    labels: list[str]


class Trust(Record):
    """How the labels compare with the rows that are known to be right."""

    rows: int
    agreement: float
    """The share of them that a model trained on the labels gets right."""
    agreement_after: float
    relabelled: dict[str, str]
    inverted: bool

    @property
    def flipped(self) -> bool:
        """Whether the labels were flipped wholesale."""
        return bool(self.relabelled) or self.inverted


class ScanRow(Record):
    row: int
    text: str
    label: str
    score: float
    """From 0 to 1: how doubtful the label is. A trigger's rows have 1."""
    flagged: bool
    """Whether the cleaned copy leaves it out."""
    reason: str | None
    likeliest: str
    new_label: str | None = None
    duplicate_of: int | None = None
