"""Label flipping."""

from collections.abc import Sequence
from typing import override

from textarmor.core.dataset import Example
from textarmor.poisoning.poison import Change, Poison, Poisoner, other_class


class Flip(Poisoner):
    """Gives the row another class, and leaves its text."""

    @override
    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        label = other_class(example.label, classes, draw)
        return Change(example, example._replace(label=label), None)
