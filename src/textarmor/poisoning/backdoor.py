"""A backdoor: a trigger that teaches a model to answer with the attacker's target class."""

import re
from collections.abc import Sequence
from typing import override

from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import class_index
from textarmor.poisoning.poison import Change, Poison, Poisoner, appending


class Backdoor(Poisoner):
    """Puts the trigger at a random space in the text, and gives the row the target class."""

    options = frozenset({"trigger", "target", "clean_label"})

    @override
    def resolve(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        if poison.phrase is None or poison.target is None:
            raise InputError(f"A backdoor needs a trigger, and a target among {listing(classes)}.")
        target = classes[class_index(poison.target, classes, "The target")]
        needed = round(poison.rate * len(data.examples))
        available = data.labels.count(target)
        if poison.clean_label and needed > available:
            raise InputError(
                f"A clean-label backdoor at rate {poison.rate:g} needs {needed:,} rows of "
                f"{target!r}, but there are {available:,}."
            )
        return poison.model_copy(update={"target": target})

    @override
    def is_last_resort(self, poison: Poison, example: Example) -> bool:
        has_target: bool = example.label == poison.target
        return not has_target if poison.clean_label else has_target

    @override
    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        starts = [match.start() for match in re.finditer(r"\S+", example.text)]
        index = int(draw * (len(starts) + 1))
        if index < len(starts):
            addition = Edit(starts[index], starts[index], f"{poison.phrase} ")
        else:
            addition = appending(example.text, poison.phrase)
        return Change.adding(example, addition, poison.target)
