"""The options that say where work is done, and where its results go."""

from dataclasses import dataclass
from typing import Annotated

from textarmor.core.options import Location, Option, Options
from textarmor.core.progress import Progress, silent


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    """Where a command's results go."""

    out: Annotated[
        Location | None,
        Option(
            "Where the results go. Without it, the command makes a new folder in "
            "textarmor-results, and the function writes nothing.",
            "FOLDER",
            saved=False,
        ),
    ] = None
    overwrite: Annotated[
        bool, Option("Replace the results that are there, and start afresh.", saved=False)
    ] = False
    progress: Annotated[
        Progress,
        Option(
            "Called with a stage, its finished steps and its total.", saved=False, python_only=True
        ),
    ] = silent


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Options):
    """Which machines share the work."""

    cluster: Annotated[
        object, Option("A Dask scheduler, whose workers share the job.", "ADDRESS", saved=False)
    ] = None
