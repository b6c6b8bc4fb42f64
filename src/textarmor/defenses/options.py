"""The options of hardening, which `harden` and a study's file share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge, Lt

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.options import Option, Options
from textarmor.defenses.table import DEFENSES
lazy from textarmor.data.labels import class_index
lazy from textarmor.tasks.table import task_of
lazy from textarmor.text.identification import find_language
lazy from textarmor.text.languages.table import language_of

if TYPE_CHECKING:
    GuardKind = str
else:
    GuardKind = Literal[*DEFENSES]


@dataclass(frozen=True, kw_only=True)
class DefenseOptions(Options):
    """How a model is hardened and guarded. A weight of 0 switches its term off."""

    alpha: Annotated[float, Ge(0), Option("The weight of the loss on semantic edits.", "W")] = 1.0
    beta: Annotated[
        float | None,
        Ge(0),
        Option("The weight of the loss on typos. By default 3, or 0.7 for a tagger.", "W"),
    ] = None
    gamma: Annotated[float, Ge(0), Option("The weight of the loss under embedding noise.", "W")] = (
        0.1
    )
    consistency: Annotated[
        float | None,
        Ge(0),
        Option(
            "For an edited text, the clean answer's weight to the label's. "
            "By default 19 for a transformer, or else 0.5.",
            "W",
        ),
    ] = None
    search: Annotated[
        int, Ge(0), Option("Edits of each row that training tries. 0 trusts the gradient.", "N")
    ] = 3
    paraphrases: Annotated[
        int, Ge(0), Option("Rows to paraphrase first, at about a second each.", "N")
    ] = 0
    word_meanings: Annotated[
        bool, Option("Start our own networks from pretrained word meanings.")
    ] = True
    adversarial_stopping: Annotated[
        bool, Option("Pick the epoch by the attacked validation loss.")
    ] = True
    guard: Annotated[GuardKind, Option("The kind of guard.", "KIND")] = "corrector"
    false_alarms: Annotated[
        float, Ge(0), Lt(1), Option("The share of clean texts that may go to review.", "SHARE")
    ] = 0.03
    fallback: Annotated[
        str | int | None, Option("The prediction of a text in review.", "CLASS")
    ] = None
    from_class: Annotated[
        str | int | None,
        Option("The class that attackers want to escape. It is defended against filler.", "CLASS"),
    ] = None
    language: Annotated[
        str | None,
        Option("The data's language, as an ISO 639-1 code. By default it is found.", "CODE"),
    ] = None

    @property
    def protected(self) -> str | None:
        """The name of `from_class`, once the options are resolved."""
        return None if self.from_class is None else str(self.from_class)

    def resolved(self, data: Dataset, classes: Sequence[str]) -> DefenseOptions:
        """These options alone, with the defaults for this data, and with classes by name."""
        task = task_of(data)
        if self.from_class is not None and self.guard != "corrector":
            raise InputError(f"--from-class needs the default guard, and not {self.guard}.")
        if self.from_class is not None and task.unit != "text":
            raise InputError(f"A {task.model_noun} has no use for --from-class.")
        return replace(
            DefenseOptions.of(self),
            beta=task.typo_weight if self.beta is None else self.beta,
            fallback=_class_name(self.fallback, classes, "--fallback"),
            from_class=_class_name(self.from_class, classes, "--from-class"),
            language=language_of(self.language or find_language(data.texts)).code,
        )


def _class_name(given: str | int | None, classes: Sequence[str], flag: str) -> str | None:
    return None if given is None else classes[class_index(str(given), classes, flag)]
