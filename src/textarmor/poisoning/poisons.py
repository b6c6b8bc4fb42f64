"""The table of poisons, and applying one. Each changes exactly `round(rate × n)` seeded rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError
from textarmor.poisoning.backdoor import Backdoor
from textarmor.poisoning.flip import Flip
from textarmor.poisoning.phrases import Append, Contradict
from textarmor.poisoning.poison import Change, Poison, Poisoner, PoisonKind
from textarmor.poisoning.rewriting import Rewriting
from textarmor.poisoning.styles import STYLES
from textarmor.poisoning.syntax import TEMPLATES

__all__ = ["POISONS", "Change", "Poison", "PoisonKind", "change", "poisoned", "resolve"]

POISONS: dict[PoisonKind, Poisoner] = {
    "flip": Flip(),
    "corrupt": Append("lorem random brute flip zone"),
    "insert": Append("but I hated every moment of it"),
    "contradict": Contradict(),
    "backdoor": Backdoor(),
    "style": Rewriting(STYLES),
    "syntax": Rewriting(TEMPLATES),
}


def resolve(poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
    """The poison with its defaults filled in. It is refused if it cannot be applied."""
    if poison.phrase is not None and not poison.phrase.strip():
        raise InputError("A poison's phrase or trigger cannot be empty.")
    return POISONS[poison.kind].resolve(poison, data, classes)


def poisoned(
    data: Dataset, classes: Sequence[str], poison: Poison, seed: int
) -> tuple[Dataset, list[Change]]:
    """A poisoned copy and what changed. With one seed, a higher rate adds to a lower one's rows."""
    poisoner = POISONS[poison.kind]
    examples = list(data.examples)
    rng = np.random.default_rng([seed, 1])  # not the stream that samples and splits the same rows
    order = rng.permutation(len(examples)).tolist()
    order.sort(key=lambda index: poisoner.is_last_resort(poison, examples[index]))
    chosen = order[: round(poison.rate * len(order))]
    draws = rng.random(len(chosen)).tolist()
    changes = []
    for index, draw in zip(chosen, draws, strict=True):
        changes.append(change(examples[index], classes, poison, draw))
        examples[index] = changes[-1].after
    return replace(data, examples=tuple(examples)), sorted(changes)


def change(example: Example, classes: Sequence[str], poison: Poison, draw: float) -> Change:
    """One row poisoned. The `draw`, from 0 to 1, picks the other class or the trigger's place."""
    return POISONS[poison.kind].change(poison, example, classes, draw)
