"""Texts with their labels and their places in the input."""

from dataclasses import dataclass
from typing import NamedTuple


class Entity(NamedTuple):
    start: int
    end: int
    type: str


class Example(NamedTuple):
    row: int
    text: str
    label: str | None
    entities: tuple[Entity, ...] | None = None
    """In tagged data, whose texts are their tokens with one space between."""


@dataclass(frozen=True)
class Skipped:
    row: int
    reason: str


class Inference(NamedTuple):
    """Something that was told from all the rows together, so that one row could change it."""

    what: str
    remedy: str
    """How the user can state it."""


@dataclass(frozen=True)
class Dataset:
    name: str
    examples: tuple[Example, ...]
    skipped: tuple[Skipped, ...] = ()
    class_order: tuple[str, ...] = ()
    """The classes by index, where the source states them."""
    guessed: tuple[tuple[str, str], ...] = ()
    """Labels that are numbers, each with the class that it was taken for by its place alone."""
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read."""
    inferences: tuple[Inference, ...] = ()

    @property
    def tagged(self) -> bool:
        return self.examples[0].entities is not None

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    @property
    def labels(self) -> list[str]:
        """The labels of the examples that have one."""
        return [example.label for example in self.examples if example.label is not None]
