"""The settings and the result of `poison`."""

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Record
from textarmor.pages.result import DataInfo, Result
from textarmor.poisoning.poisons import Poison


class PoisonedRow(Record):
    row: int
    text: str
    label: str
    original_text: str
    original_label: str


class PoisonResult(Result):
    command: str = "poison"
    data: DataInfo
    settings: Poison
    seed: int
    file: str | None
    rows: list[PoisonedRow] = Field(exclude=True, repr=False)
    """Only the rows that changed."""
    dataset: Dataset = Field(exclude=True, repr=False)
    """The poisoned copy. The whole result may also be passed wherever data is wanted."""

    @property
    def changed(self) -> list[int]:
        return [row.row for row in self.rows]
