"""The settings and the result of `train`."""

from typing import Any

from pydantic import Field

from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.table import CleanFigures
from textarmor.training.problem import LossPoint


class TrainResult(Result):
    command: str = "train"
    model: ModelInfo
    data: DataInfo
    settings: SavedSettings = Field(repr=False)
    seconds: float
    accuracy: float | None
    """On the test data, if any was given."""
    clean: CleanFigures | None = Field(repr=False)
    rows: list[LossPoint] = Field(exclude=True, repr=False)
    trained: Any = Field(default=None, exclude=True, repr=False)
    """The model itself. The whole result may also be passed wherever a model is wanted."""
