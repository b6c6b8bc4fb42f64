"""What the result of `predict` holds for every task."""

from abc import abstractmethod

from pydantic import Field

from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo


class Prediction(Result):
    """The result of `predict`. Each task adds its own figures and rows."""

    command: str = "predict"
    task: str
    model: ModelInfo
    data: DataInfo
    settings: SavedSettings = Field(repr=False)

    @property
    @abstractmethod
    def score(self) -> float | None:
        """The task's main figure on the labelled rows, such as accuracy."""
