"""The options of `explain`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from annotated_types import Ge, Le

from textarmor.commands.settings import EvaluationOptions
from textarmor.core.options import Option
from textarmor.data.options import DataArgument, SeedOptions
from textarmor.explanations.options import Method
from textarmor.jobs.options import OutputOptions
from textarmor.models.options import ModelArgument, ModelSource


@dataclass(frozen=True)
class ExplainSettings(EvaluationOptions, SeedOptions, OutputOptions):
    """Which words decide, and how has that drifted?"""

    model: ModelArgument
    data: DataArgument
    _: KW_ONLY
    against: Annotated[
        ModelSource,
        Option(
            "Clean baselines, after DATA. Two or more give a verdict.", "MODEL ...", repeated=True
        ),
    ] = None
    method: Annotated[Method, Option("How words are weighed.", "NAME")] = "lime"
    samples: Annotated[
        int, Ge(4), Le(1_000_000), Option("Masks for each text, for lime and shap.", "N")
    ] = 5000
