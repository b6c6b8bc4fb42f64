"""The options of training, which `train`, `harden` and a study's file share."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

from textarmor.core.options import Location, Option, Options

ClassWeights = Literal["auto", "balanced", "none"]


@dataclass(frozen=True, kw_only=True)
class FitOptions(Options):
    """How a model is fitted. None leaves the choice to the architecture."""

    epochs: Annotated[
        int | None,
        Ge(1),
        Option("Passes over the data. By default the architecture's, and more on small data.", "N"),
    ] = None
    learning_rate: Annotated[float | None, Gt(0), Option("The peak of the schedule.", "RATE")] = (
        None
    )
    batch_size: Annotated[int | None, Ge(1), Option("Rows for each step.", "N")] = None
    max_tokens: Annotated[
        int | None, Ge(4), Option("The most tokens that the model reads.", "N")
    ] = None
    patience: Annotated[
        int | None,
        Ge(0),
        Option("Epochs without gain before stopping. 0 trains on, and keeps the last.", "N"),
    ] = None
    class_weights: Annotated[
        ClassWeights, Option("auto balances the classes if they are skewed.", "KIND")
    ] = "auto"
    embeddings: Annotated[Location | None, Option("Word vectors in GloVe's format.", "FILE")] = None


@dataclass(frozen=True, kw_only=True)
class TrainingOptions(FitOptions):
    """`FitOptions`, and the ways of training that serve a drift baseline or a certificate."""

    bootstrap: Annotated[bool, Option("Resample the rows, for a drift baseline.")] = False
    masked: Annotated[bool, Option("Vote on masked texts, to certify words.")] = False
    partitions: Annotated[
        int | None, Ge(2), Le(100_000), Option("Vote among K models, to certify poison.", "K")
    ] = None
