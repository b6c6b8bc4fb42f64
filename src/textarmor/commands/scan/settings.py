"""The options of `scan`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from textarmor.commands.settings import DataOptions
from textarmor.core.options import Option
from textarmor.data.options import DataArgument, DataSource
from textarmor.jobs.options import OutputOptions
from textarmor.runtime.options import DeviceOptions


@dataclass(frozen=True)
class ScanSettings(DataOptions, DeviceOptions, OutputOptions):
    """Has my training data been poisoned, and which rows?"""

    data: DataArgument
    _: KW_ONLY
    trusted: Annotated[
        DataSource,
        Option("A few dozen rows that are known to be right. They reveal wholesale flips.", "DATA"),
    ] = None
    remove_doubtful: Annotated[
        bool, Option("Also leave merely doubtful labels out of the cleaned copy.")
    ] = False
    fail_on_trigger: Annotated[
        bool,
        Option(
            "A gate: there must be no trigger, in a scan that could have seen one.",
            changes_result=False,
        ),
    ] = False
