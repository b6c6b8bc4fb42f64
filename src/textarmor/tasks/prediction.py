"""What the result of `predict` holds for every task."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.pairs import FixedText, input_of

SHOWN_ROWS = 10
"""How many rows, and how many labels, the terminal shows."""


class Prediction(Result):
    """The result of `predict`. Each task adds its own figures and rows."""

    command: str = "predict"
    task: str
    """The task's name."""
    model: ModelInfo
    """The model that answered."""
    data: DataInfo
    """The rows that it answered."""
    settings: SavedSettings = Field(repr=False)
    """The resolved settings."""

    @property
    @abstractmethod
    def score(self) -> float | None:
        """The task's main figure on the labelled rows, such as accuracy."""


def for_guards() -> Any:
    """The default of a field that is saved only for a guarded model."""
    return Field(default=None, exclude_if=lambda value: value is None)


def excerpt(text: str) -> str:
    """The start of a text on one line, for a table in the terminal."""
    return " ".join(text[:200].split())[:48]


def input_excerpt(text: str, fixed: FixedText | None) -> str:
    """The excerpt of a text, or those of both texts of a pair."""
    if fixed is None:
        return excerpt(text)
    return " | ".join(excerpt(field)[:22] for field in input_of(text, fixed).edited())


def tally(title: str, counts: Mapping[str, int]) -> str:
    """A sentence with the largest counts, such as "Predictions: 7 spam, 3 ham."."""
    parts = [f"{amount:,} {name}" for name, amount in Counter(counts).most_common(SHOWN_ROWS)]
    if len(counts) > SHOWN_ROWS:
        parts.append("…")
    return f"{title}: {', '.join(parts)}."
