"""The settings and the result of `train`."""

from typing import Any, Literal

from pydantic import ConfigDict, Field

from textarmor.core.entities import Recognition
from textarmor.core.results import Classification, DataInfo, ModelInfo, Record, Result

ClassWeights = Literal["auto", "balanced", "none"]


class Training(Record):
    """What a user may change about training. None leaves it to the architecture."""

    model_config = ConfigDict(extra="forbid")

    epochs: int | None = Field(default=None, ge=1)
    learning_rate: float | None = Field(default=None, gt=0)
    batch_size: int | None = Field(default=None, ge=1)
    max_tokens: int | None = Field(default=None, ge=4)
    patience: int | None = Field(default=None, ge=0)
    """Epochs without a better validation loss before stopping. 0 trains on, and keeps the last."""
    class_weights: ClassWeights = "auto"
    embeddings: str | None = None
    bootstrap: bool = False
    masked: bool = False
    partitions: int | None = Field(default=None, ge=2, le=100_000)


class LossPoint(Record):
    epoch: float
    training: float
    validation: float | None = None


class TrainSettings(Training):
    architecture: str
    seed: int = Field(ge=0, lt=2**32)


class TrainResult(Result):
    command: str = "train"
    model: ModelInfo
    data: DataInfo
    settings: TrainSettings = Field(repr=False)
    seconds: float
    accuracy: float | None
    """On the test data, if any was given."""
    clean: Classification | Recognition | None = Field(repr=False)
    rows: list[LossPoint] = Field(exclude=True, repr=False)
    trained: Any = Field(default=None, exclude=True, repr=False)
    """The model itself. The whole result may also be passed wherever a model is wanted."""
