"""The result of `train`."""

from pydantic import Field, InstanceOf

from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import Model, ModelInfo
from textarmor.tasks.table import CleanFigures
from textarmor.training.problem import LossPoint


class TrainResult(Result):
    """A trained model, with its loss curve and its figures on the test data."""

    command: str = "train"
    """The command that made it."""
    model: ModelInfo
    """The model's name and labels."""
    data: DataInfo
    """The rows that it was trained on."""
    settings: SavedSettings = Field(repr=False)
    """The settings, with the defaults that were used."""
    seconds: float
    """The time of the training."""
    accuracy: float | None
    """The accuracy on the test data, if any. With several labels, a row is right if all are.

    A tagger has none.
    """
    clean: CleanFigures | None = Field(repr=False)
    """All the figures on the test data."""
    rows: list[LossPoint] = Field(exclude=True, repr=False)
    """The loss curve. It is empty for a model that the training loop does not fit."""
    trained: InstanceOf[Model] | None = Field(default=None, exclude=True, repr=False)
    """The model itself. The whole result may also be passed wherever a model is wanted."""
