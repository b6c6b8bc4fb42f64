"""The options of `harden`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from annotated_types import Ge

from textarmor.attacks.options import Budgets
from textarmor.commands.settings import DataOptions
from textarmor.core.options import Location, Option, argument
from textarmor.data.options import DataArgument, DataSource, Names
from textarmor.defenses.options import DefenseOptions
from textarmor.jobs.options import OutputOptions
from textarmor.models.options import BareModelOptions, ModelSource
from textarmor.training.options import FitOptions


@dataclass(frozen=True)
class HardenSettings(DefenseOptions, FitOptions, DataOptions, BareModelOptions, OutputOptions):
    """Give me a model that is harder to fool, with its guard."""

    model: Annotated[
        ModelSource,
        argument("An architecture as train takes it, or any MODEL.", "ARCH_OR_MODEL"),
    ]
    data: DataArgument
    _: KW_ONLY
    retrain: Annotated[
        bool | None,
        Option("Train it further. By default a network is, and others get a guard alone."),
    ] = None
    augmented: Annotated[
        Location | None,
        Option(
            "Also write the rows with attacked copies, to train on.", "FILE", changes_result=False
        ),
    ] = None
    test: Annotated[
        DataSource,
        Option("Rows for the final audit. By default a tenth of DATA.", "DATA", saved=False),
    ] = None
    calibration: Annotated[
        DataSource,
        Option("Clean texts for the guard. By default a tenth of DATA.", "DATA", saved=False),
    ] = None
    attacks: Annotated[
        Names | None, Option("The final audit's attacks. By default those of audit.", "A,B")
    ] = None
    max_edits: Annotated[Budgets, Option("Its budget, or a sweep such as 1,3,5.", "N")] = 3
    audit_rows: Annotated[
        int | None,
        Ge(0),
        Option("Its rows, and 0 leaves it out. By default 50 of each class.", "N"),
    ] = None
