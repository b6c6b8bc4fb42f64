"""The result of `scan`."""

from typing import Literal

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.results import DataInfo, Record, Result

NOISY = 0.05
"""The share of wrong labels from which data counts as noisy."""


class ScanSettings(Record):
    trusted: str | None
    remove_doubtful: bool
    fail_on_trigger: bool
    rows: int | None
    rows_per_class: int | None
    seed: int = Field(ge=0)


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


class ScanResult(Result):
    command: str = "scan"
    verdict: str = ""
    data: DataInfo
    settings: ScanSettings = Field(repr=False)
    triggers: list[Marker]
    shortcuts: list[Marker] = Field(repr=False)
    informative: bool
    """Whether the labels can be told from the texts at all."""
    noise_rate: float | None
    removed: int
    doubtful: int
    unscanned: int = 0
    """The labelled rows that a sample left out."""
    duplicates: list[Duplicates] = Field(repr=False)
    trust: Trust | None
    rows: list[ScanRow] = Field(exclude=True, repr=False)
    dataset: Dataset | None = Field(default=None, exclude=True, repr=False)
    """The cleaned copy. The whole result may also be passed wherever data is wanted."""

    @property
    def passed(self) -> bool:
        return not (self.settings.fail_on_trigger and self.triggers)
