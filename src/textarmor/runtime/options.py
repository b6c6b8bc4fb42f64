"""The options of every command that may run a network."""

from dataclasses import dataclass
from typing import Annotated

from textarmor.core.options import Option, Options


@dataclass(frozen=True, kw_only=True)
class DeviceOptions(Options):
    """Where networks run."""

    device: Annotated[
        str, Option("auto, cpu, cuda, cuda:N or mps.", "NAME", changes_result=False)
    ] = "auto"
