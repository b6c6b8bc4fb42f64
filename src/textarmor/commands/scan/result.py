"""The result of `scan`."""

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.scanning.findings import Duplicates, Marker, ScanRow, Trust

_VISIBLE_SHARE = 0.1
"""A scan that would miss a trigger in this share of the rows clears nothing."""


class ScanResult(Result):
    command: str = "scan"
    verdict: str = ""
    data: DataInfo
    settings: SavedSettings = Field(repr=False)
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
