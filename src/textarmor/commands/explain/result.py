"""The result of `explain`."""

from pydantic import Field

from textarmor.core.records import Record
from textarmor.explanations.drift import Drift
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo


class ExplanationRow(Record):
    row: int
    text: str
    label: str | None
    prediction: str
    towards: str
    """The class that the weights point to: the prediction, or the first baseline's."""
    weights: dict[str, float]
    entropy: float
    spread: int
    drift: float | None
    baseline_weights: dict[str, float] | None
    """The mean over the baselines."""


class ExplainResult(Result, Drift):
    command: str = "explain"
    verdict: str
    model: ModelInfo
    data: DataInfo
    settings: SavedSettings = Field(repr=False)
    entropy: float
    spread: float
    baseline_entropy: float | None
    baseline_spread: float | None
    top_words: dict[str, dict[str, float]] = Field(repr=False)
    """For each class, the words with the largest mean share of weight towards it."""
    gained: dict[str, float] = Field(repr=False)
    """The words whose mean share of a text's weight rose most from the baselines'."""
    lost: dict[str, float] = Field(repr=False)
    rows: list[ExplanationRow] = Field(exclude=True, repr=False)
