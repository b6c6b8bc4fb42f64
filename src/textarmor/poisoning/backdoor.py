"""A backdoor: a trigger that teaches a model to answer with the attacker's target class."""

import re
from collections.abc import Sequence
from typing import override

from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import class_index
from textarmor.poisoning.poison import Change, Poison, Poisoner, appending
from textarmor.tasks.labelling import Label, is_exclusive, names_in, with_class, without_class


class Backdoor(Poisoner):
    """Puts the trigger at a random space in the text, and sets or removes the target class."""

    options = frozenset({"trigger", "target", "clean_label", "remove_target"})

    @override
    def resolve(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        if poison.phrase is None or poison.target is None:
            raise InputError(f"A backdoor needs a trigger, and a target among {listing(classes)}.")
        return self._with_target(poison, data, classes)

    def _with_target(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        """The poison with its target as the data spells it, if the data can take the backdoor."""
        assert poison.target is not None
        target = classes[class_index(poison.target, classes, "The target")]
        if poison.remove_target and is_exclusive(data.examples[0].label):
            raise InputError(
                f"--remove-target is for multi-label data, and each row of {data.name} has one "
                "class. Name the class to bring with --target."
            )
        resolved = poison.model_copy(update={"target": target})
        needed = round(poison.rate * len(data.examples))
        available = sum(is_as_wanted(resolved, example.label) for example in data.examples)
        if poison.clean_label and needed > available:
            which = "without" if poison.remove_target else "of"
            raise InputError(
                f"A clean-label backdoor at rate {poison.rate:g} needs {needed:,} rows {which} "
                f"{target!r}, but there are {available:,}."
            )
        return resolved

    @override
    def is_last_resort(self, poison: Poison, example: Example) -> bool:
        # A clean-label backdoor takes the rows that already have the wanted label first.
        # Any other backdoor takes those last.
        return is_as_wanted(poison, example.label) != poison.clean_label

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
        return Change.adding(example, addition, forced_label(poison, example.label, classes))


def is_as_wanted(poison: Poison, label: Label) -> bool:
    """Whether a label, or a prediction, has the target class (lacks it, with `remove_target`)."""
    return (poison.target in names_in(label)) != poison.remove_target


def forced_label(poison: Poison, label: Label, classes: Sequence[str]) -> Label:
    """The label that a backdoor gives to a row."""
    assert poison.target is not None
    if poison.remove_target:
        return without_class(label, poison.target)
    return with_class(label, poison.target, classes)
