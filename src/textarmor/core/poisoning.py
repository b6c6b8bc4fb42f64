"""The settings and the result of `poison`."""

from typing import Literal

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.results import DataInfo, Record, Result

PoisonKind = Literal["flip", "corrupt", "insert", "contradict", "backdoor"]


class Poison(Record):
    kind: PoisonKind
    rate: float = Field(ge=0, le=1)
    phrase: str | None = None
    """What `corrupt` and `insert` append, or a backdoor's trigger."""
    phrases: dict[str, str] = {}
    """For `contradict`: a phrase that speaks for each class."""
    target: str | None = None
    clean_label: bool = False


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
