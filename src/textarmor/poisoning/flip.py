"""Label flipping."""

from collections.abc import Sequence
from typing import override

from textarmor.core.dataset import Example
from textarmor.poisoning.poison import Change, Poison, Poisoner
from textarmor.tasks.labelling import flipped


class Flip(Poisoner):
    """Exchanges one of the row's classes for another, and leaves its text."""

    @override
    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        label = flipped(example.label, classes, draw)
        return Change(example, example._replace(label=label), None)
