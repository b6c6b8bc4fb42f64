"""The options of `train`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from textarmor.commands.settings import DataOptions
from textarmor.core.options import Location, Option, argument
from textarmor.data.options import DataArgument, DataSource
from textarmor.jobs.options import OutputOptions
from textarmor.runtime.options import DeviceOptions
from textarmor.training.options import TrainingOptions


@dataclass(frozen=True)
class TrainSettings(TrainingOptions, DataOptions, DeviceOptions, OutputOptions):
    """Give me a model of this kind."""

    architecture: Annotated[
        Location,
        argument(
            "One of our architectures, such as logreg, cnn or bert, or a Hugging Face encoder.",
            "ARCH",
        ),
    ]
    data: DataArgument
    _: KW_ONLY
    test: Annotated[
        DataSource, Option("Measure the finished model on these rows.", "DATA", saved=False)
    ] = None
