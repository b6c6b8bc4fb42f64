"""What a model reads: a text that may be edited, and any fixed texts around it."""

from collections.abc import Callable
from typing import NamedTuple

from textarmor.core.edits import Candidate, apply

type Text = str | tuple[str, ...]
"""An input as a model takes it: one string, or the fields of a pair in their order."""


def fields_of(text: Text) -> tuple[str, ...]:
    """The fields of a pair. A single text is one field."""
    return (text,) if isinstance(text, str) else text


def each_field(change: Callable[[str], str], text: Text) -> Text:
    """The input with the change made to each of its fields."""
    return change(text) if isinstance(text, str) else tuple(map(change, text))


class Context(NamedTuple):
    """The fields that are never edited, such as the premise of a hypothesis."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class Input(NamedTuple):
    """A text that may be edited, in its context."""

    text: str
    context: Context | None = None

    def with_text(self, text: str) -> Text:
        """What the model is given when `text` replaces the editable text."""
        if self.context is None:
            return text
        return *self.context.before, text, *self.context.after

    def edited(self, edits: Candidate = ()) -> Text:
        """What the model is given after the edits."""
        return self.with_text(apply(self.text, edits))
