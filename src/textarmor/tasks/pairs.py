"""How results record the text of a pair that is never edited."""

from typing import Any, Literal

from pydantic import Field

from textarmor.core.input import Context, Input, fields_of
from textarmor.core.records import Record
from textarmor.data.pairs import PAIR_TITLES


class FixedText(Record):
    """The text of a pair that is never edited."""

    text: str
    """The text, as the data has it."""
    place: Literal["first", "second"]
    """Where it stands in the pair."""

    @classmethod
    def of(cls, context: Context | None) -> FixedText | None:
        """The record of a pair's context. A single text has none."""
        if context is None:
            return None
        (text,) = (*context.before, *context.after)
        return cls(text=text, place="first" if context.before else "second")


def for_pairs() -> Any:
    """The default of a field that is saved only for pairs."""
    return Field(default=None, exclude_if=lambda value: value is None)


def text_cells(text: str, fixed: FixedText | None) -> dict[str, str]:
    """A text, or the two of a pair in their order, under their usual titles."""
    fields = fields_of(input_of(text, fixed).with_text(text))
    return dict(zip(PAIR_TITLES, fields, strict=False))


def input_of(text: str, fixed: FixedText | None) -> Input:
    """A row's text in its context."""
    if fixed is None:
        return Input(text)
    if fixed.place == "first":
        return Input(text, Context(before=(fixed.text,)))
    return Input(text, Context(after=(fixed.text,)))
