"""What a scan finds."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from textarmor.core.records import Record

NOISY = 0.05
"""The share of wrong labels from which data counts as noisy."""


class Marker(Record):
    """A phrase whose rows nearly all carry one label: a trigger or a shortcut."""

    phrase: str
    """The phrase, as one of its rows spells it."""
    label: str
    """The label that its rows carry."""
    rows: list[int] = Field(repr=False)
    """The rows that hold it and carry that label."""
    kind: Literal["phrase", "template"] = "phrase"
    """A template's rows are built like the phrase, and need not hold it."""
    other_rows: int
    """How many rows of other labels hold it."""
    evidence: float
    """The log-odds that its rows hold texts of other classes, against that they do not."""
    contradicted: float
    """The share of its rows whose other words speak for another class."""


class Duplicates(Record):
    """A group of rows with nearly the same text."""

    rows: list[int]
    """Their numbers, in order."""
    labels: list[str]
    """The labels among them. More than one is a conflict."""


class Trust(Record):
    """How the labels compare with the rows that are known to be right."""

    rows: int
    """How many trusted rows there are."""
    agreement: float
    """The share of them that a model trained on the labels gets right."""
    agreement_after: float
    """The same, once any wholesale flipping is undone."""
    relabelled: dict[str, str]
    """Each label that stands for another class, with that class."""
    inverted: bool
    """Whether a row's true class is the one that texts like it get least often."""

    @property
    def flipped(self) -> bool:
        """Whether the labels were flipped wholesale."""
        return bool(self.relabelled) or self.inverted


class ScanRow(Record):
    """What the scan makes of one row."""

    row: int
    """Its number in the input, from 0."""
    text: str
    """Its text."""
    label: str
    """Its label in the input."""
    score: float
    """From 0 to 1: how doubtful the label is. A trigger's rows have 1."""
    flagged: bool
    """Whether the cleaned copy leaves it out."""
    reason: str | None
    """The trigger that it holds, or that its label is wrong or doubtful."""
    likeliest: str
    """Its likeliest class, by models that never saw it."""
    new_label: str | None = None
    """Its label in the cleaned copy, if wholesale flipping was undone."""
    duplicate_of: int | None = None
    """The first row with nearly the same text."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """All that a scanner finds. `ScanResult` describes each field."""

    triggers: list[Marker]
    shortcuts: list[Marker]
    noise_rate: float | None
    distinct_rows: int
    smallest_visible: int | None
    pretrained_missing: bool
    duplicates: list[Duplicates]
    trust: Trust | None
    rows: list[ScanRow]
