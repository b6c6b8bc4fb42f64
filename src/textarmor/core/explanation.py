"""The result of `explain`."""

from typing import Literal

from pydantic import Field

from textarmor.core.results import DataInfo, Figures, ModelInfo, Record, Result

Method = Literal["lime", "shap", "integrated-gradients", "grad-cam"]


class ExplainSettings(Record):
    method: Method
    samples: int = Field(ge=4, le=1_000_000)
    against: list[str]
    threshold: dict[str, float]
    rows: int | None
    rows_per_class: int | None
    seed: int = Field(ge=0)


class Drift(Figures):
    drift: float | None = None
    floor: float | None = None
    """The drift among clean models. It is unknown without two that differ."""
    exceeds_floor: bool | None = None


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
    settings: ExplainSettings = Field(repr=False)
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
