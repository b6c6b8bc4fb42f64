"""Making the data's labels and a model's classes agree."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from textarmor.core.dataset import Dataset, Example, Inference, Skipped
from textarmor.core.errors import InputError, listing

UNLABELLED = "-1"
FASTTEXT_PREFIX = "__label__"
MAX_CLASSES = 2000
# What pandas, R, databases and spreadsheets write for a missing value. "None" is often a class.
_MISSING = {
    *("nan", "-nan", "na", "n/a", "<na>", "null", "\\n"),
    *("#n/a", "#na", "#null!", "#value!", "#ref!", "#name?", "#div/0!", "#num!"),
}
_WHOLE = re.compile(r"([+-]?\d{1,18})(?:[.,]0*)?")
_TRUTH = {"false": "0", "true": "1"}
_MOST_SINGLE_ROW_CLASSES = 20  # more labels than this, all different, suggest the wrong column


def label_key(label: str) -> str:
    """A label's form for comparing. It ignores case, spacing, Unicode form, and "1.0" for "1"."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    whole = _WHOLE.fullmatch(key)
    return str(int(whole[1])) if whole else key


def _bare_key(label: str) -> str:
    """A label's key without fastText's prefix, or quotes and punctuation that strayed into it."""
    key = label_key(label).removeprefix(FASTTEXT_PREFIX)
    return label_key(key.lstrip("\"'").rstrip("\"'.,;:!?。 ")) or key


def is_missing(label: str) -> bool:
    """Whether a label is a usual way to write that there is none."""
    key = label_key(label)
    return key == UNLABELLED or key in _MISSING


def stated_labels(data: Dataset) -> list[str]:
    """The data's classes, each in its shortest spelling: sorted numbers, then sorted names.

    Adding or removing a row never changes the order of the other classes.
    """
    spelling: dict[str, str] = {}
    for label in sorted(set(data.labels), key=lambda label: (len(label), label)):
        if not is_missing(label):
            spelling.setdefault(_bare_key(label), label)
    numbers = sorted(filter(_WHOLE.fullmatch, spelling), key=int)
    names = sorted(spelling.keys() - numbers)
    return [spelling[key] for key in numbers + names]


def class_index(name: str, classes: Sequence[str], flag: str) -> int:
    """The class that the user means by `name`."""
    indices = _match([name], classes, ())
    if indices is None:
        raise InputError(f"{flag} names {name!r}, but the classes are {listing(classes)}.")
    return indices[name]


def numbered(data: Dataset) -> bool:
    """Whether all the data's labels are whole numbers, or true and false."""
    keys = [_bare_key(label) for label in stated_labels(data)]
    return bool(keys) and all(key in _TRUTH or _WHOLE.fullmatch(key) for key in keys)


def match_labels(
    data: Dataset, classes: Sequence[str], *, required: bool = True, named: bool = False
) -> Dataset:
    """The data with each label as one of `classes`. Rows without one are skipped if `required`.

    A numeric label may be read as a class's index. Unless the user `named` the classes, that is
    recorded in the data's `guessed`.
    """
    class_keys = {label_key(name) for name in (*classes, *data.class_order)}
    given = list(dict.fromkeys(data.labels))
    missing = [label for label in given if is_missing(label) and label_key(label) not in class_keys]
    names = [label for label in given if label not in missing]
    # -1 usually means no label, but it is a class if it completes a scale such as -1, 0, 1.
    indices = _by_rank([UNLABELLED, *names], classes) if UNLABELLED in missing else None
    if indices:
        missing.remove(UNLABELLED)
        data = _with_negative_class(data, classes[indices[UNLABELLED]])
    else:
        indices = _match(names, classes, data.class_order)
    if indices is None:
        raise InputError(
            f"Cannot match the labels of {data.name} ({listing(sorted(names))}) with the model's "
            f"classes ({listing(classes)}). Name the model's classes, in its order, with --labels."
        )
    class_of = {name: classes[index] for name, index in indices.items()}
    examples = (Example(e.row, e.text, class_of.get(e.label), e.context) for e in data.examples)
    data = replace(data, examples=tuple(examples))
    if not named:
        data = replace(data, guessed=_guesses(class_of, data.class_order))
    if missing:
        note = f"Read as no label: {listing(missing)}. To use one as a class, name it in --labels."
        data = replace(data, notes=(*data.notes, note))
    return _labelled(data) if required else data


def _by_rank(numbers: Collection[str], classes: Sequence[str]) -> dict[str, int] | None:
    """The class index of each number on a scale such as -1, 0, 1, or None if they are no scale.

    A scale has one number for each class, and none of them is the last index.
    """
    if len(numbers) != len(classes) or str(len(classes) - 1) in numbers:
        return None
    if not all(map(_WHOLE.fullmatch, numbers)):
        return None
    if any(_WHOLE.fullmatch(name) and name != str(i) for i, name in enumerate(classes)):
        return None  # the classes have numbers of their own
    return {number: index for index, number in enumerate(sorted(numbers, key=int))}


def _with_negative_class(data: Dataset, name: str) -> Dataset:
    note = (
        f"The label -1 was read as the class {name!r}: with it, there is a number for each class."
    )
    inference = Inference("the meaning of -1", "List the numbers themselves in --labels.")
    return replace(data, notes=(*data.notes, note), inferences=(*data.inferences, inference))


def _guesses(matched: Mapping[str, str], order: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """The number of each label that was matched by index and not by name, with its class."""
    places = _TRUTH | {label_key(name): str(index) for index, name in enumerate(order)}
    guesses = {}
    for label, name in matched.items():
        bare = _bare_key(label)
        if bare != _bare_key(name):
            number = places.get(label_key(label)) or places.get(bare, bare)
            guesses[number] = name
    return tuple(sorted(guesses.items(), key=lambda guess: int(guess[0])))


def _labelled(data: Dataset) -> Dataset:
    """The data with its unlabelled rows skipped."""
    labelled = tuple(example for example in data.examples if example.label is not None)
    if not labelled:
        raise InputError(f"No row of {data.name} has a label.")
    unlabelled = [Skipped(e.row, "no label") for e in data.examples if e.label is None]
    skipped = sorted([*data.skipped, *unlabelled], key=lambda skip: skip.row)
    return replace(data, examples=labelled, skipped=tuple(skipped))


def _match(
    names: Sequence[str], classes: Sequence[str], order: Sequence[str]
) -> dict[str, int] | None:
    """The class index of each name, or None if some name has none."""
    lookup = _class_lookup(classes, order)
    indices = {}
    for name in names:
        index = lookup.get(label_key(name), lookup.get(_bare_key(name)))
        if index is None:
            return None
        indices[name] = index
    return indices


def _class_lookup(classes: Sequence[str], order: Sequence[str]) -> dict[str, int]:
    """The class index of each key that may stand for a class.

    A class's name always stands for it. So does its index, unless some class is named as another's
    index. So does the name at that index in the data's `order`, if that has as many names as there
    are classes and shares none with them.
    """
    by_name = {_bare_key(name): i for i, name in enumerate(classes)}
    by_name |= {label_key(name): i for i, name in enumerate(classes)}
    by_index = {str(i): i for i in range(len(classes))}
    lookup = dict(by_name)
    if all(by_index.get(key, i) == i for key, i in by_name.items()):
        lookup = by_index | lookup
        if len(classes) == 2:
            lookup = {truth: by_index[index] for truth, index in _TRUTH.items()} | lookup
    if len(order) == len(classes) and not any(label_key(name) in by_name for name in order):
        lookup |= {label_key(name): i for i, name in enumerate(order)}
    return lookup


def training_classes(
    data: Dataset, names: Sequence[str] | str | None = None
) -> tuple[Dataset, tuple[str, ...]]:
    """The labelled rows and their classes: as named, or in the source's order, or sorted."""
    classes = tuple(names or data.class_order or stated_labels(data))
    if len(set(map(label_key, classes))) < len(classes):
        raise InputError(f"--labels names a class twice: {listing(classes)}.")
    matched = match_labels(data, classes, named=True)
    present = set(matched.labels)
    if len(present) < 2:
        hint = ""
        if missing := sorted(filter(is_missing, set(data.labels) - present)):
            hint = f" A label of {' or '.join(missing)} means none, unless --labels names it."
        raise InputError(
            f"{data.name} has only one class, {listing(present)}. Two or more are needed.{hint}"
        )
    all_differ = len(present) > _MOST_SINGLE_ROW_CLASSES and len(present) == len(matched.examples)
    if len(present) > MAX_CLASSES or all_differ:
        raise InputError(
            f"{data.name} has {len(present):,} different labels in {len(matched.examples):,} rows. "
            f"Check --label-column. The limit is {MAX_CLASSES:,} classes."
        )
    return matched, classes
