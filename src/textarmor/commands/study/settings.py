"""The options of `study`."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from annotated_types import Ge

from textarmor.core.options import Location, Option, argument
from textarmor.data.options import DataSource, LabelOptions, ReadOptions
from textarmor.jobs.options import ClusterOptions, OutputOptions
from textarmor.runtime.options import DeviceOptions


@dataclass(frozen=True)
class StudySettings(LabelOptions, ReadOptions, DeviceOptions, ClusterOptions, OutputOptions):
    """Which model holds up best under which poison?"""

    spec: Annotated[
        Location | Mapping[str, object],
        argument("A TOML file, or a preset such as poisoning-quick.", "SPEC"),
    ]
    _: KW_ONLY
    train: Annotated[DataSource, Option("In place of the study's training data.", "DATA")] = None
    test: Annotated[DataSource, Option("In place of its test data.", "DATA")] = None
    jobs: Annotated[
        int | None,
        Ge(1),
        Option("Cells at a time. By default the cores, up to 4.", "N", changes_result=False),
    ] = None
