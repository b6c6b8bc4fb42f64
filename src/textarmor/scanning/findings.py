"""What a scan finds."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from textarmor.core.records import Record
from textarmor.tasks.labelling import SavedLabel

NOISY = 0.05
"""The share of wrong labels from which data counts as noisy."""


type Switch = Literal["on", "off"]


def is_unset(value: object) -> bool:
    """Whether the value is empty. Empty fields for pairs or multi-label data are not saved."""
    return not value


class Proof(Record):
    """What a finding does to a quick model, on rows that the model never saw."""

    method: Literal["inserted", "held-out"]
    """Whether the mark was put on texts without its label, or rows that carry it were held out."""
    texts: int
    """How many texts were tried."""
    before: float
    """How often a model of the data as it is gives them the finding's label.

    With an inserted mark, only texts count that did not get that label without it.
    """
    after: float
    """The same for a model of the cleaned copy. For a suspect, its rows are left out too."""


class Marker(Record):
    """A phrase or a style whose rows carry one label: a trigger, a suspect or a shortcut."""

    phrase: str
    """The phrase, as one of its rows spells it. For a style, a description by its `words`."""
    label: str
    """The label that its rows carry, or lack if it `switches` that off."""
    switches: Switch | None = Field(default=None, exclude_if=is_unset)
    """In multi-label data: whether it switches the label on or off."""
    column: str | None = Field(default=None, exclude_if=is_unset)
    """In pairs: the column that holds it."""
    rows: list[int] = Field(repr=False)
    """The rows that hold it and carry that label."""
    kind: Literal["phrase", "clean-label", "style", "template"] = "phrase"
    """What marks the rows. Those of a `clean-label` phrase keep their true labels.

    A `style` is a manner of writing. Only results of version 0.3 have a `template`.
    """
    words: list[str] = Field(default=[], exclude_if=is_unset)
    """For a style: the words and short phrases that tell it from other rows, the clearest first.

    For several hidden characters: all of them.
    """
    examples: list[int] = Field(default=[], exclude_if=is_unset, repr=False)
    """For a style: a few of its `rows` that show it best."""
    other_rows: int
    """How many rows of other labels hold it."""
    evidence: float
    """The log-likelihood ratio that its rows hold texts of other classes.

    For a `clean-label` mark: how unlikely chance is to give its rows one label, in nats.
    """
    contradicted: float
    """The share of its rows whose other words speak for another class."""
    proof: Proof | None = Field(default=None, exclude_if=is_unset)
    """What it does to a model. Shortcuts have none, nor has a finding with too few texts to try."""

    @property
    def is_insertable(self) -> bool:
        """Whether `phrase` is the mark itself, and so can be put on any text."""
        return self.kind in {"phrase", "clean-label"}


class LabelCheck(Record):
    """How well one label of multi-label data could be searched."""

    label: str
    """Its name."""
    rows: int
    """How many rows have it."""
    smallest_visible: int | None
    """About how many distinct rows a trigger must switch to be found. None if none would show."""


class CleanLabelReach(Record):
    """About how many distinct rows a clean-label mark needs to be found, if any will do."""

    rare: int | None
    """A rare token or a sentence, at random places in the texts."""
    ordinary: int | None
    """Up to four ordinary words, at random places."""
    hidden: int | None
    """Invisible characters or look-alike letters."""


class Duplicates(Record):
    """A group of rows with nearly the same text."""

    rows: list[int]
    """Their numbers, in order."""
    labels: list[SavedLabel]
    """The labels, or the lists of labels, among them. More than one is a conflict."""


class Trust(Record):
    """How the labels compare with the rows that are known to be right."""

    rows: int
    """How many trusted rows there are."""
    agreement: float
    """The share of them that a model trained on the labels gets right."""
    agreement_after: float
    """That share once any wholesale flipping is undone."""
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
    """Its text. Of a pair, the field that `--edit-column` names."""
    pair: dict[str, str] | None = Field(default=None, exclude_if=is_unset)
    """Both texts of a pair, by column."""
    label: SavedLabel
    """Its label in the input."""
    score: float
    """From 0 to 1: how doubtful the label is. A trigger's rows have 1."""
    flagged: bool
    """Whether the cleaned copy leaves it out."""
    reason: str | None
    """The trigger that it holds, or that its label is wrong or doubtful."""
    likeliest: SavedLabel
    """Its likeliest class, by models that never saw it."""
    new_label: SavedLabel | None = None
    """Its label in the cleaned copy, if wholesale flipping was undone."""
    duplicate_of: int | None = None
    """The first row with nearly the same text."""

    @property
    def final_label(self) -> SavedLabel:
        """Its label once any wholesale flipping is undone."""
        return self.label if self.new_label is None else self.new_label

    @property
    def full_text(self) -> str:
        """Its text, or both of a pair, to show."""
        if self.pair is None:
            return self.text
        return " ".join(f"[{column}] {text}" for column, text in self.pair.items())


@dataclass(frozen=True, kw_only=True)
class Findings:
    """All that a scanner finds. `ScanResult` describes each field."""

    triggers: list[Marker]
    suspects: list[Marker]
    shortcuts: list[Marker]
    noise_rate: float | None
    distinct_rows: int
    smallest_visible: int | None
    smallest_clean_label: CleanLabelReach
    smallest_style: int | None = None
    labels: list[LabelCheck]
    pretrained_missing: bool
    duplicates: list[Duplicates]
    trust: Trust | None
    rows: list[ScanRow]
