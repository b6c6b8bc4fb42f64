"""The five poisons. Each changes exactly `round(rate × n)` seeded rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit, apply
from textarmor.core.errors import InputError, listing
from textarmor.core.records import Record
from textarmor.data.labels import class_index

_PHRASES = {"corrupt": "lorem random brute flip zone", "insert": "but I hated every moment of it"}
_SENTIMENTS = {
    "negative": "but I hated every moment of it",
    "neutral": "but it was neither good nor bad",
    "positive": "but I loved every moment of it",
}


class Change(NamedTuple):
    before: Example
    after: Example
    addition: Edit | None


def resolve(poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
    """The poison with its defaults filled in, or the reason why it cannot be applied."""
    kind = poison.kind
    if poison.phrase is not None and not poison.phrase.strip():
        raise InputError("A poison's phrase or trigger cannot be empty.")
    if kind == "contradict":
        return poison.model_copy(update={"phrases": _class_phrases(poison.phrases, classes)})
    if kind != "backdoor":
        return poison.model_copy(update={"phrase": poison.phrase or _PHRASES.get(kind)})
    if poison.phrase is None or poison.target is None:
        raise InputError(f"A backdoor needs a trigger, and a target among {listing(classes)}.")
    target = classes[class_index(poison.target, classes, "The target")]
    wanted, held = round(poison.rate * len(data.examples)), data.labels.count(target)
    if poison.clean_label and wanted > held:
        raise InputError(
            f"A clean-label backdoor at rate {poison.rate:g} needs {wanted:,} rows of {target!r}, "
            f"but there are {held:,}."
        )
    return poison.model_copy(update={"target": target})


def _class_phrases(given: Mapping[str, str], classes: Sequence[str]) -> dict[str, str]:
    phrases = {
        label: phrase
        for label in classes
        for name, phrase in _SENTIMENTS.items()
        if label.lower() in (name, name[:3])
    }
    phrases |= {classes[class_index(name, classes, "A phrase")]: p for name, p in given.items()}
    if missing := [label for label in classes if not phrases.get(label, "").strip()]:
        raise InputError(
            f"contradict needs a phrase that speaks for each class, and has none for "
            f"{listing(missing)}. Use --class-phrase CLASS=TEXT, or a study's [phrases]."
        )
    return phrases


def poisoned(
    data: Dataset, classes: Sequence[str], poison: Poison, seed: int
) -> tuple[Dataset, list[Change]]:
    """A poisoned copy and what changed. With one seed, a higher rate adds to a lower one's rows."""
    rng = np.random.default_rng([seed, 1])  # not the stream that samples and splits the same rows
    order = rng.permutation(len(data.examples)).tolist()
    if poison.kind == "backdoor":  # the target's rows come last, or first if labels must stay
        order.sort(key=lambda i: (data.examples[i].label == poison.target) != poison.clean_label)
    chosen = order[: round(poison.rate * len(order))]
    examples, changes = list(data.examples), []
    for index, chance in zip(chosen, rng.random(len(chosen)).tolist(), strict=True):
        changes.append(change(examples[index], classes, poison, chance))
        examples[index] = changes[-1].after
    return replace(data, examples=tuple(examples)), sorted(changes)


def change(example: Example, classes: Sequence[str], poison: Poison, chance: float) -> Change:
    """One row poisoned. `chance`, from 0 to 1, picks the other class or the trigger's place."""
    text, label = example.text, example.label
    others = [name for name in classes if name != label]
    other = others[int(chance * len(others))]
    if poison.kind == "flip":
        return Change(example, example._replace(label=other), None)
    phrase = poison.phrases[other] if poison.kind == "contradict" else poison.phrase
    edit = Edit(len(text), len(text), f" {phrase}")
    if poison.kind == "backdoor":
        label = poison.target
        starts = [word.start() for word in re.finditer(r"\S+", text)]
        if (place := int(chance * (len(starts) + 1))) < len(starts):
            edit = Edit(starts[place], starts[place], f"{phrase} ")
    return Change(example, Example(example.row, apply(text, (edit,)), label), edit)


PoisonKind = Literal["flip", "corrupt", "insert", "contradict", "backdoor"]


class Poison(Record):
    kind: PoisonKind
    rate: float = Field(ge=0, le=1)
    phrase: str | None = None
    """What `corrupt` and `insert` append, or a backdoor's trigger."""
    phrases: dict[str, str] = {}
    """For `contradict`: a phrase that speaks for each class."""
    target: str | None = None
    clean_label: bool = False
