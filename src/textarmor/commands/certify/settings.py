"""The options of `certify`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from annotated_types import Ge

from textarmor.commands.settings import DataOptions
from textarmor.core.options import Option
from textarmor.data.options import DataArgument
from textarmor.jobs.options import OutputOptions
from textarmor.models.options import CapOptions, ModelArgument
from textarmor.runtime.options import DeviceOptions

Threat = Literal["words", "chars", "poison"]


@dataclass(frozen=True)
class CertifySettings(CapOptions, DataOptions, DeviceOptions, OutputOptions):
    """What can be proved?"""

    model: ModelArgument
    data: DataArgument
    threat: Annotated[Threat, Option("What the attacker changes.", "NAME")] = "words"
    _: KW_ONLY
    attack_rows: Annotated[
        int | None,
        Ge(0),
        Option("Rows to attack too. By default 100 for votes, and otherwise none.", "N"),
    ] = None
    threshold: Annotated[
        object,
        Option(
            "Refused, since a certificate is for the class with most votes.",
            saved=False,
            python_only=True,
        ),
    ] = None
