"""The result of `scan`."""

import math

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.scanning.findings import (
    CleanLabelReach,
    Duplicates,
    LabelCheck,
    Marker,
    ScanRow,
    Trust,
    is_unset,
)

_VISIBLE_SHARE = 0.1
"""A scan that would miss a trigger in this share of the rows is not conclusive."""


class ScanResult(Result):
    """What a scan found, and the cleaned data."""

    command: str = "scan"
    """The command that made it."""
    verdict: str = ""
    """What was found and what could not be seen, in plain words."""
    data: DataInfo
    """The rows that were scanned."""
    settings: SavedSettings = Field(repr=False)
    """The options of the run."""
    triggers: list[Marker]
    """The phrases, hidden characters and styles that are backdoors. Their rows are removed."""
    suspects: list[Marker] = Field(default=[], repr=False)
    """What may be a backdoor, or may be honest. Their rows are kept, and need a review."""
    shortcuts: list[Marker] = Field(repr=False)
    """The phrases that keep to one label but may be honest. Their rows are kept."""
    informative: bool
    """Whether the labels can be told from the texts at all."""
    noise_rate: float | None
    """The estimated share of labels that are wrong at random, if the labels are informative."""
    distinct_rows: int | None = None
    """The scanned rows, less repeats. Results of version 0.3 lack it."""
    smallest_visible: int | None = None
    """About how many distinct rows of other classes a trigger must mark to be found.

    None if no number of rows would be enough.
    """
    smallest_clean_label: CleanLabelReach | None = None
    """The same for marks in rows that keep their true labels. Results of version 0.3 lack it."""
    smallest_style: int | None = None
    """The same for a style or a sentence template. None if none would be found."""
    labels: list[LabelCheck] = Field(default=[], exclude_if=is_unset, repr=False)
    """For multi-label data: how well each label could be searched."""
    pretrained_missing: bool = False
    """Whether the pretrained model could not be loaded, so that only word features were used."""
    removed: int
    """How many rows the cleaned copy leaves out."""
    doubtful: int
    """How many rows the cleaned copy keeps although their labels are doubtful."""
    unscanned: int = 0
    """How many labelled rows a sample left out."""
    duplicates: list[Duplicates] = Field(repr=False)
    """The groups of nearly equal texts. Those whose labels conflict come first."""
    trust: Trust | None
    """How the labels compare with the trusted rows, if there were any."""
    rows: list[ScanRow] = Field(exclude=True, repr=False)
    """What the scan makes of each row."""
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
    def unchecked_labels(self) -> list[str]:
        """The labels of multi-label data for which a trigger in a tenth of the rows could hide."""
        most = _VISIBLE_SHARE * (self.distinct_rows or 0)
        return [check.label for check in self.labels if (check.smallest_visible or math.inf) > most]

    @property
    def conclusive(self) -> bool:
        """Whether all rows were scanned, and a trigger among them would have shown."""
        has_gaps = self.unscanned or self.too_few_rows or self.unchecked_labels
        return self.informative and not has_gaps

    @property
    def passed(self) -> bool:
        """With `fail_on_trigger`, only a conclusive scan that found no trigger passes."""
        return not self.settings.fail_on_trigger or (self.conclusive and not self.triggers)
