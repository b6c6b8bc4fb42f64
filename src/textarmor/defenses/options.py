"""The options of DUAL-ARMOR, which `harden` and a study's file share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import Ge, Lt

from textarmor.core.options import Option, Options
from textarmor.defenses.table import DEFENSES
lazy from textarmor.data.labels import class_index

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
        float, Ge(0), Option("The weight that pulls an edited text's answer to the text's.", "W")
    ] = 0.5
    paraphrases: Annotated[
        int, Ge(0), Option("Rows to paraphrase first, at about a second each.", "N")
    ] = 0
    word_meanings: Annotated[
        bool, Option("Start our own networks from pretrained word meanings.")
    ] = True
    adversarial_stopping: Annotated[
        bool, Option("Pick the epoch by the attacked validation loss.")
    ] = True
    guard: Annotated[GuardKind, Option("The guard's members.", "KIND")] = "heads"
    false_alarms: Annotated[
        float, Ge(0), Lt(1), Option("The share of clean texts that may go to review.", "SHARE")
    ] = 0.05
    fallback: Annotated[
        str | int | None, Option("The prediction of a text in review.", "CLASS")
    ] = None

    def resolved(self, typo_weight: float, classes: Sequence[str]) -> DefenseOptions:
        """These options alone, with the task's default for `beta`, and `fallback` as a name."""
        options = DefenseOptions.of(self)
        if self.beta is None:
            options = replace(options, beta=typo_weight)
        if self.fallback is not None:
            index = class_index(str(self.fallback), classes, "--fallback")
            options = replace(options, fallback=classes[index])
        return options
