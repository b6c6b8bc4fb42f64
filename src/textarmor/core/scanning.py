"""The result of `scan`."""

from typing import Literal

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.results import DataInfo, Record, Result

NOISY = 0.05
"""The share of wrong labels from which data counts as noisy."""

_VISIBLE_SHARE = 0.1
"""A scan that would miss a trigger in this share of the rows clears nothing."""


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
    distinct_rows: int | None = None
    """The scanned rows, less repeats. Results of version 0.3 lack it."""
    smallest_visible: int | None = None
    """About how many distinct rows of other classes a trigger must mark to be found, if any do."""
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
    def too_few_rows(self) -> bool:
        """Whether even a trigger in a tenth of the distinct rows would be missed."""
        if self.distinct_rows is None:
            return False
        if self.smallest_visible is None:
            return True
        return self.smallest_visible > _VISIBLE_SHARE * self.distinct_rows

    @property
    def conclusive(self) -> bool:
        """Whether finding no trigger means something: all rows were scanned, and one would show."""
        return self.informative and not self.unscanned and not self.too_few_rows

    @property
    def passed(self) -> bool:
        """With `fail_on_trigger`, only a conclusive scan that found no trigger passes."""
        return not self.settings.fail_on_trigger or (self.conclusive and not self.triggers)
