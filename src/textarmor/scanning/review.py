"""What the search of a task's labels says about the data and about each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from textarmor.core.arrays import Floats, Masks
from textarmor.scanning.findings import LabelCheck, Switch
from textarmor.scanning.suspects import Suspect
from textarmor.tasks.labelling import Label


class PhraseFinding(NamedTuple):
    """A trigger or a shortcut, with its label and the index of the field that holds it."""

    suspect: Suspect
    field: int
    label: str
    switches: Switch | None = None


@dataclass(frozen=True, kw_only=True)
class Review:
    """The outcome of a search. `ScanResult` and `LabelReview` document its fields."""

    triggers: list[PhraseFinding]
    shortcuts: list[PhraseFinding]
    noise_rate: float | None
    smallest_visible: int | None
    doubt: Floats
    likeliest: Sequence[Label]
    wrong: Masks
    doubtful: Masks
    labels: list[LabelCheck] = field(default_factory=list)


def largest(sizes: Sequence[int | None]) -> int | None:
    """The largest of several searches' smallest visible triggers. None if any search has none."""
    known = [size for size in sizes if size is not None]
    return max(known) if known and len(known) == len(sizes) else None
