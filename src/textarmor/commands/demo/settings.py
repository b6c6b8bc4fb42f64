"""The options of `demo`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from annotated_types import Ge

from textarmor.core.options import Option
from textarmor.jobs.options import OutputOptions
from textarmor.runtime.options import DeviceOptions


@dataclass(frozen=True)
class DemoSettings(DeviceOptions, OutputOptions):
    """Show me the whole loop on real data."""

    _: KW_ONLY
    rows: Annotated[int, Ge(1), Option("Reviews for each audit.", "N")] = 40
