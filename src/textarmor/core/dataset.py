"""Texts with their labels and their places in the input."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from textarmor.core.input import Context, Input, Text


class Example[Label = Any](NamedTuple):
    """One row of the data. Its task says what a label is, such as a class or a set of entities."""

    row: int
    text: str
    label: Label
    """None if the row has none."""
    context: Context | None = None

    @property
    def input(self) -> Input:
        """The example's text with its context."""
        return Input(self.text, self.context)

    @property
    def stratum(self) -> str | None:
        """The example's group in a stratified sample: its class, or None for any other label."""
        return self.label if isinstance(self.label, str) else None


@dataclass(frozen=True)
class Skipped:
    """A row of the input that could not be used, and why."""

    row: int
    reason: str


class Inference(NamedTuple):
    """A fact that was inferred from all the rows together, so that one row could change it."""

    what: str
    """The fact, in words for a message, such as "its encoding"."""
    remedy: str
    """How the user can state the fact, so that it need not be inferred."""


@dataclass(frozen=True)
class Dataset:
    """The examples of one source, and what is known of how they were read."""

    name: str
    examples: tuple[Example, ...]
    skipped: tuple[Skipped, ...] = ()
    class_order: tuple[str, ...] = ()
    """The classes by index, where the source states them."""
    guessed: tuple[tuple[str, str], ...] = ()
    """Each numeric label that was assumed to be a class's index, with that class."""
    notes: tuple[str, ...] = ()
    """What the user should know about how the data was read."""
    inferences: tuple[Inference, ...] = ()
    task: str = "classification"
    """The name of the task whose labels it holds."""
    spare: tuple[Example, ...] = ()
    """The rows that it was sampled from, besides its own. An attack may learn from them."""

    @property
    def inputs(self) -> list[Text]:
        """What a model is given for each example."""
        return [example.input.with_text(example.text) for example in self.examples]

    @property
    def texts(self) -> list[str]:
        """Each example's editable text, without its context."""
        return [example.text for example in self.examples]

    @property
    def labels(self) -> list[str]:
        """The class of each example that has one."""
        return [name for example in self.examples if (name := example.stratum) is not None]
