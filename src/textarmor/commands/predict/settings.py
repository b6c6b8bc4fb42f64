"""The options of `predict`."""

from dataclasses import dataclass

from textarmor.commands.settings import EvaluationOptions
from textarmor.data.options import DataArgument, SeedOptions
from textarmor.jobs.options import OutputOptions
from textarmor.models.options import ModelArgument


@dataclass(frozen=True)
class PredictSettings(EvaluationOptions, SeedOptions, OutputOptions):
    """What does my model say?"""

    model: ModelArgument
    data: DataArgument
