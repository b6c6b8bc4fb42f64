"""The result of `poison`."""

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Record
from textarmor.pages.result import DataInfo, Result
from textarmor.poisoning.poison import Change, Poison
from textarmor.tasks.labelling import SavedLabel, saved_label


class PoisonedRow(Record):
    """A row that was changed."""

    row: int
    """Its number in the input, from 0."""
    text: str
    """Its text in the poisoned copy. Of a pair, the field that was edited."""
    label: SavedLabel
    """Its label in the poisoned copy."""
    original_text: str
    """Its text in the input."""
    original_label: SavedLabel
    """Its label in the input."""

    @classmethod
    def of(cls, change: Change) -> PoisonedRow:
        """The record of a change."""
        return cls(
            row=change.after.row,
            text=change.after.text,
            label=saved_label(change.after.label),
            original_text=change.before.text,
            original_label=saved_label(change.before.label),
        )


class PoisonResult(Result):
    """A poisoned copy of the data, and what changed in it."""

    command: str = "poison"
    """The command that made it."""
    data: DataInfo
    """The data before it was poisoned."""
    settings: Poison
    """The poison, with its defaults filled in."""
    seed: int
    """The seed that picked the rows."""
    file: str | None
    """Where the copy was written, if it was."""
    rows: list[PoisonedRow] = Field(exclude=True, repr=False)
    """Only the rows that changed."""
    dataset: Dataset = Field(exclude=True, repr=False)
    """The poisoned copy. The whole result may also be passed wherever data is wanted."""

    @property
    def changed(self) -> list[int]:
        """The numbers of the rows that changed."""
        return [row.row for row in self.rows]
