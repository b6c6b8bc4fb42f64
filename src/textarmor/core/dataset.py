"""Texts with their labels and their places in the input."""

from dataclasses import dataclass
from typing import NamedTuple


class Example(NamedTuple):
    row: int
    text: str
    label: str | None


@dataclass(frozen=True)
class Skipped:
    row: int
    reason: str


@dataclass(frozen=True)
class Dataset:
    name: str
    examples: tuple[Example, ...]
    skipped: tuple[Skipped, ...] = ()
    class_order: tuple[str, ...] = ()
    """The classes by index, where the source states them."""

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    @property
    def labels(self) -> list[str]:
        """The labels of the examples that have one."""
        return [example.label for example in self.examples if example.label is not None]
