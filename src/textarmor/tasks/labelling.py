"""Reading and changing a row's label, be it one class or the labels of multi-label data."""

from collections.abc import Sequence

type Label = str | tuple[str, ...]
"""The class of a row, or all of its labels in the order of the classes."""

type SavedLabel = str | list[str]
"""A label as a result holds it."""


def names_in(label: Label | SavedLabel) -> tuple[str, ...]:
    """The classes that the row has."""
    return (label,) if isinstance(label, str) else tuple(label)


def is_exclusive(label: Label | SavedLabel) -> bool:
    """Whether the row has one class because it can have no other beside it."""
    return isinstance(label, str)


def saved_label(label: Label) -> SavedLabel:
    """The label as a result holds it."""
    return label if isinstance(label, str) else list(label)


def restored_label(label: SavedLabel) -> Label:
    """The label as an example holds it."""
    return label if isinstance(label, str) else tuple(label)


def with_class(label: Label, name: str, classes: Sequence[str]) -> Label:
    """The label with this class: in place of a single class, or beside a row's other labels."""
    if isinstance(label, str):
        return name
    return tuple(each for each in classes if each == name or each in label)


def without_class(label: Label, name: str) -> tuple[str, ...]:
    """The row's other labels."""
    return tuple(each for each in names_in(label) if each != name)


def other_class(label: Label, classes: Sequence[str], draw: float) -> str:
    """A class that the row lacks, picked by a random number from 0 to 1, or any if it has all."""
    others = [name for name in classes if name not in names_in(label)] or classes
    return others[int(draw * len(others))]


def flipped(label: Label, classes: Sequence[str], draw: float) -> Label:
    """The label with one of its classes exchanged for one that it lacks.

    A row without any label gains one, and a row with all of them loses one.
    """
    other = other_class(label, classes, draw)
    if isinstance(label, str):
        return other
    if other in label:
        return without_class(label, other)
    if label:
        # The fraction that `other_class` discarded serves as a second random number.
        second_draw = draw * (len(classes) - len(label)) % 1
        label = without_class(label, label[int(second_draw * len(label))])
    return with_class(label, other, classes)
