"""Making the data's labels and a model's classes agree."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from textarmor.core.dataset import Dataset, Example, Skipped
from textarmor.core.errors import InputError, listing

UNLABELLED = "-1"
MAX_CLASSES = 2000
_WHOLE = re.compile(r"([+-]?\d{1,18})(?:[.,]0*)?")
_TRUTH = {"false": "0", "true": "1"}


def label_key(label: str) -> str:
    """What is left of a label without its case, spacing, Unicode form or a number's spelling."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return str(int(whole[1])) if (whole := _WHOLE.fullmatch(key)) else key


def class_index(name: str, classes: Sequence[str], flag: str) -> int:
    """The class that the user means by `name`."""
    found = _match([name], classes, ())
    if found is None:
        raise InputError(f"{flag} names {name!r}, but the classes are {listing(classes)}.")
    return found[name]


def numbered(data: Dataset) -> bool:
    """Whether all its labels are whole numbers."""
    return bool(labels := set(data.labels)) and all(map(_WHOLE.fullmatch, labels))


def match_labels(
    data: Dataset, classes: Sequence[str], *, required: bool = True, named: bool = False
) -> Dataset:
    """The data with each label as one of `classes`. Rows without one are skipped if `required`.

    Unless the user `named` the classes, that a number means the class in that place is a guess.
    """
    marker = None if UNLABELLED in map(label_key, classes) else UNLABELLED
    names = [label for label in dict.fromkeys(data.labels) if label != marker]
    found = _match(names, classes, data.class_order)
    if found is None:
        raise InputError(
            f"Cannot match the labels of {data.name} ({listing(sorted(names))}) with the model's "
            f"classes ({listing(classes)}). Name the model's classes, in its order, with --labels."
        )
    label = {name: classes[index] for name, index in found.items()}
    examples = [Example(e.row, e.text, label.get(e.label or ""), e.entities) for e in data.examples]
    if not named:
        guesses = ((n, c) for n, c in label.items() if n.isdecimal() and not c.endswith(n))
        data = replace(data, guessed=tuple(sorted(guesses, key=lambda guess: int(guess[0]))))
    if not required:
        return replace(data, examples=tuple(examples))
    labelled = tuple(example for example in examples if example.label is not None)
    if not labelled:
        raise InputError(f"No row of {data.name} has a label.")
    unlabelled = [Skipped(e.row, "no label") for e in examples if e.label is None]
    skipped = sorted([*data.skipped, *unlabelled], key=lambda skip: skip.row)
    return replace(data, examples=labelled, skipped=tuple(skipped))


def _match(
    names: Sequence[str], classes: Sequence[str], order: Sequence[str]
) -> dict[str, int] | None:
    """By name, and otherwise by index, unless some class is itself named as another's index."""
    by_name = {label_key(name): i for i, name in enumerate(classes)}
    by_index = {str(i): i for i in range(len(classes))}
    lookup = dict(by_name)
    if all(by_index.get(key, i) == i for key, i in by_name.items()):
        lookup = by_index | lookup
        if len(classes) == 2:
            lookup = {truth: by_index[index] for truth, index in _TRUTH.items()} | lookup
    if len(order) == len(classes) and not any(label_key(name) in by_name for name in order):
        lookup |= {label_key(name): i for i, name in enumerate(order)}
    found = {name: lookup[key] for name in names if (key := label_key(name)) in lookup}
    return found if len(found) == len(names) else None


def training_classes(
    data: Dataset, names: Sequence[str] | str | None = None
) -> tuple[Dataset, tuple[str, ...]]:
    """The labelled rows and their classes: as named, or in the source's order, or sorted."""
    found = set(data.labels) - {UNLABELLED}
    order = sorted(found, key=int) if numbered(data) else sorted(found, key=label_key)
    classes = tuple(names or data.class_order or order)
    if len(set(map(label_key, classes))) < len(classes):
        raise InputError(f"--labels names a class twice: {listing(classes)}.")
    matched = match_labels(data, classes, named=True)
    if len(held := set(matched.labels)) < 2:
        hint = " A label of -1 means none, unless --labels names it." * (UNLABELLED in data.labels)
        raise InputError(
            f"{data.name} has only one class, {listing(held)}. Two or more are needed.{hint}"
        )
    if len(held) > MAX_CLASSES or len(held) == len(matched.examples) > 20:
        raise InputError(
            f"{data.name} has {len(held):,} different labels in {len(matched.examples):,} rows. "
            f"Check --label-column. The limit is {MAX_CLASSES:,} classes."
        )
    return matched, classes
