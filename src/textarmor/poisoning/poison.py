"""What a poison is: its settings, the change that it makes to a row, and how its kind acts."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit, apply
from textarmor.core.records import Record
from textarmor.tasks.labelling import Label

PoisonKind = Literal["flip", "corrupt", "insert", "contradict", "backdoor", "style", "syntax"]


class Poison(Record):
    """How to poison a data set."""

    kind: PoisonKind
    """What is done to each poisoned row."""
    rate: float = Field(ge=0, le=1)
    """The share of rows to change."""
    phrase: str | None = None
    """What `corrupt` and `insert` append, or a backdoor's trigger."""
    phrases: dict[str, str] = {}
    """For `contradict`: a phrase that speaks for each class."""
    style: str | None = Field(default=None, exclude_if=lambda style: style is None)
    """For `style` and `syntax`: the manner of writing, or the sentence template."""
    target: str | None = None
    """The class that a backdoor's trigger should make the model predict."""
    clean_label: bool = False
    """Whether a backdoor's trigger goes only into rows that already have the target class."""
    remove_target: bool = Field(default=False, exclude_if=lambda removes: not removes)
    """Whether a backdoor's trigger switches the target label off. Only for multi-label data."""

    @property
    def is_backdoor(self) -> bool:
        """Whether it teaches a model to answer with a target class."""
        return self.target is not None


class Change(NamedTuple):
    """One row before and after it was poisoned."""

    before: Example
    after: Example
    addition: Edit | None
    """What was added to its text, if anything."""

    @classmethod
    def adding(cls, example: Example, addition: Edit, label: Label) -> Change:
        """The change that adds to the example's text, and gives it this label."""
        after = example._replace(text=apply(example.text, (addition,)), label=label)
        return cls(example, after, addition)


class Poisoner:
    """How one kind of poison acts."""

    options: frozenset[str] = frozenset()
    """Which of the `poison` command's kind-specific options this kind uses."""

    def resolve(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        """The poison with its defaults filled in. It is refused if it cannot be applied."""
        return poison

    def is_last_resort(self, poison: Poison, example: Example) -> bool:
        """Whether the row is poisoned only once all the other rows are."""
        return False

    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        """Poison one row. The `draw`, a random number from 0 to 1, makes any choice."""
        raise NotImplementedError


def appending(text: str, phrase: str | None) -> Edit:
    """The edit that puts the phrase at the end of the text."""
    return Edit(len(text), len(text), f" {phrase}")
