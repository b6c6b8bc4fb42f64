"""The options of `poison`."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from annotated_types import Ge, Le

from textarmor.commands.settings import DataOptions
from textarmor.core.options import Location, Option
from textarmor.data.options import DataArgument
from textarmor.jobs.options import OutputOptions


@dataclass(frozen=True)
class PoisonSettings(DataOptions, OutputOptions):
    """Give me a poisoned copy to test with."""

    data: DataArgument
    kind: Annotated[
        str, Option("flip, corrupt, insert, contradict, backdoor, style or syntax.", "NAME")
    ]
    rate: Annotated[
        float, Ge(0), Le(1), Option("The share of rows to change, from 0 to 1.", "SHARE")
    ]
    _: KW_ONLY
    out: Annotated[
        Location | None,
        Option("The copy to write. Its ending picks the format.", "FILE", required_flag=True),
    ] = None
    phrase: Annotated[str | None, Option("What corrupt or insert appends.", "TEXT")] = None
    class_phrases: Annotated[
        Mapping[str, str] | Mapping[int, str] | Sequence[str] | None,
        Option(
            "For contradict: a phrase for each class.",
            "CLASS=TEXT",
            flag="--class-phrase",
            repeated=True,
        ),
    ] = None
    trigger: Annotated[str | None, Option("The backdoor's word or sentence.", "TEXT")] = None
    style: Annotated[
        str | None,
        Option(
            "For style: archaic, texting, legal, pirate, hedging or telegram. For syntax: "
            "subordinate, cleft or inverted. The first is the default.",
            "NAME",
        ),
    ] = None
    target: Annotated[
        str | int | None, Option("The class that the trigger is to bring.", "CLASS")
    ] = None
    clean_label: Annotated[bool, Option("Plant the trigger only in the target's rows.")] = False
    remove_target: Annotated[
        bool, Option("In multi-label data, the trigger switches the target off.")
    ] = False
