"""How a guard reads an input: each field is repaired by itself, and some inputs cannot be read."""

from collections.abc import Sequence
from typing import NamedTuple

from textarmor.core.edits import apply
from textarmor.core.input import Context, Input, Text, fields_of
from textarmor.tasks.hardening.guard import GuardParts, Repair, Repairer, likeliest
from textarmor.tasks.model import Model

_CUT_OFF_SHARE = 0.1  # overlong texts may add this share to the allowed false alarms
_SPECIAL_TOKENS = 4  # the most that a tokenizer adds to an input


class RepairedInput(NamedTuple):
    """What the sanitiser made of one input."""

    original: Text
    text: Text
    """The input with the likeliest repairs made."""
    by_field: list[list[Repair]]
    repairs: list[Repair]
    """The repairs of all the fields, in one list."""
    readable: bool
    """Whether every field could be checked, and each that is not blank holds a known word."""

    @property
    def ambiguous(self) -> int:
        """How many of the repairs have several readings."""
        return sum(len(repair.readings) > 1 for repair in self.repairs)

    def worst_reading(self, sanitiser: Repairer, label: int) -> Text:
        """The reading that speaks most against a label, which may be the likeliest one."""
        readings = [
            apply(field, sanitiser.worst_reading(repairs, label) or likeliest(repairs))
            for field, repairs in zip(fields_of(self.original), self.by_field, strict=True)
        ]
        return _shaped_like(self.original, readings)


def repair(text: Text, parts: GuardParts) -> RepairedInput:
    """Check and repair each field of an input."""
    by_field = []
    all_repairs: list[Repair] = []
    repaired = []
    readable = True
    for field in fields_of(text):
        repairs = parts.sanitiser.check(field)
        if repairs is None:
            readable = False
        by_field.append(repairs or [])
        all_repairs += repairs or []
        repaired.append(apply(field, likeliest(repairs)) if repairs else field)
    written = [field for field in repaired if field.strip()]
    readable = readable and bool(written) and all(map(parts.has_known_word, written))
    return RepairedInput(text, _shaped_like(text, repaired), by_field, all_repairs, readable)


def _shaped_like(text: Text, fields: Sequence[str]) -> Text:
    return fields[0] if isinstance(text, str) else tuple(fields)


def cut_off(model: Model, texts: Sequence[Text]) -> list[int]:
    """The indices of the inputs that are past the model's length limit."""
    limit = model.encoder.tokenizer.max_tokens if model.encoder else None
    if limit is None:
        return []
    return [
        i
        for i, text in enumerate(texts)
        if not _surely_fits(text, limit) and _is_cut_off(model, text)
    ]


def _surely_fits(text: Text, limit: int) -> bool:
    """An ASCII character is at most one token, so a short input need not be tokenized."""
    characters = "".join(fields_of(text))
    return len(characters) <= limit - _SPECIAL_TOKENS and characters.isascii()


def _is_cut_off(model: Model, text: Text) -> bool:
    if isinstance(text, str):
        return model.cuts_off(text)
    return any(
        model.visible_in(Input(field, Context(text[:i], text[i + 1 :]))) != (0, len(field))
        for i, field in enumerate(text)
    )


def rarely_cut_off(model: Model, texts: Sequence[Text], false_alarms: float) -> bool:
    """Whether so few of these clean inputs are too long that all such inputs can go to review."""
    return len(cut_off(model, texts)) < _CUT_OFF_SHARE * false_alarms * len(texts)
