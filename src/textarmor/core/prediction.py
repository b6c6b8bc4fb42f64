"""The result of `predict`."""

from pydantic import Field

from textarmor.core.results import Classification, DataInfo, ModelInfo, Record, Result


class PredictSettings(Record):
    threshold: dict[str, float]
    rows: int | None
    rows_per_class: int | None
    seed: int


class PredictionRow(Record):
    row: int
    text: str
    label: str | None
    prediction: str
    probabilities: list[float]
    """In the order of the result's `labels`."""
    verdict: str | None = None
    """From a guarded model: accept, repaired or review."""


class PredictResult(Result):
    command: str = "predict"
    model: ModelInfo
    data: DataInfo
    settings: PredictSettings = Field(repr=False)
    labels: tuple[str, ...]
    counts: dict[str, int]
    """How many rows each class was predicted for."""
    verdicts: dict[str, int] = {}
    accuracy: float | None
    clean: Classification | None = Field(repr=False)
    rows: list[PredictionRow] = Field(exclude=True, repr=False)
