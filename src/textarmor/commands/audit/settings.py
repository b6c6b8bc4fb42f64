"""The options of `audit`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le

from textarmor.attacks.options import AttackOptions
from textarmor.commands.settings import EvaluationOptions
from textarmor.core.options import Location, Option
from textarmor.data.options import DataArgument
from textarmor.jobs.options import ClusterOptions, OutputOptions
from textarmor.models.options import ModelArgument, ModelSource
lazy from textarmor.tasks.audit import Audit

type EarlierAudit = Audit | Location


@dataclass(frozen=True)
class AuditSettings(AttackOptions, EvaluationOptions, ClusterOptions, OutputOptions):
    """How easily is my model fooled?"""

    model: ModelArgument
    data: DataArgument
    _: KW_ONLY
    skip_broken: Annotated[
        bool | None,
        Option(
            "Spare a broken row the later attacks, outside a sample. "
            "On by default, unless attacks are named or there is an earlier audit."
        ),
    ] = None
    surrogate: Annotated[
        ModelSource, Option("Search on this model, and score on the other.", "MODEL")
    ] = None
    against: Annotated[
        EarlierAudit | None, Option("Compare with this audit, on its rows and limits.", "FOLDER")
    ] = None
    fail_under: Annotated[
        float | None,
        Ge(0),
        Le(1),
        Option(
            "A gate: the robust accuracy must reach this, by default in the weakest class.",
            "SHARE",
            changes_result=False,
        ),
    ] = None
    fail_on_regression: Annotated[
        bool,
        Option(
            "A gate: it must not be clearly worse than the earlier audit.", changes_result=False
        ),
    ] = False
    gate_on: Annotated[
        Literal["weakest-class", "all-rows"],
        Option("Whose accuracy the gates test.", "ROWS", changes_result=False),
    ] = "weakest-class"
    gate_within_budget: Annotated[
        bool,
        Option(
            "The gates count only the attacks that keep to the word budget.", changes_result=False
        ),
    ] = False
    export: Annotated[
        Location | None,
        Option(
            "Write the successes to this file as training data, with their true labels.",
            "FILE",
            changes_result=False,
        ),
    ] = None
    seed: Annotated[
        int | None,
        Ge(0),
        Option("The seed of everything random. By default 0, or the earlier audit's.", "N"),
    ] = None
