"""Making the data's sets of labels and a model's labels agree."""

from collections.abc import Sequence
from dataclasses import replace

from textarmor.core.dataset import Dataset, Example, Skipped
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import (
    MAX_CLASSES,
    class_index,
    is_missing,
    label_key,
    match_labels,
    stated_labels,
)
from textarmor.tasks.cells import list_items
from textarmor.tasks.multilabel.model import MultiLabelModel

type Labels = tuple[str, ...]
"""The labels of one row. It is empty for a text that is known to have none."""


def as_label_sets(data: Dataset) -> Dataset:
    """The data as a multi-label model's, even if each of its rows has one class."""
    if data.task == MultiLabelModel.task:
        return data
    sets = {label: tuple(list_items(label) or [label]) for label in set(data.labels)}
    examples = [example._replace(label=sets.get(example.label)) for example in data.examples]
    return replace(data, examples=tuple(examples), task=MultiLabelModel.task)


def refuse_yes_or_no(data: Dataset, labels: Sequence[str]) -> None:
    """Refuse one column of 0 and 1, which need not mean the model's first and second label."""
    values = set(map(label_key, stated_labels(data)))
    if not values or values <= set(map(label_key, labels)):
        return
    if values <= {"0", "1", "false", "true"}:
        raise InputError(
            f"{data.name} has one column of 0 and 1, but the model has the labels "
            f"{listing(labels)}. Title each such column as its label, and name them as in "
            "--label-column a,b or, for one alone, --label-column a, with the comma. If the "
            "numbers are indices, give the labels in order with --labels."
        )


def match_label_sets(
    data: Dataset, labels: Sequence[str], *, required: bool = True, named: bool = False
) -> Dataset:
    """The data with its labels spelt and ordered as `labels` are.

    Rows whose labels are unknown are skipped if they are `required`.
    """
    names = _each_name(data)
    try:
        matched = match_labels(names, labels, required=False, named=named)
    except InputError:
        raise _unknown_names(names, labels) from None
    pairs = zip(names.examples, matched.examples, strict=True)
    spelling = {given.label: found.label for given, found in pairs}

    def respelt(given: Labels | None) -> Labels | None:
        found = {spelling[name] for name in given or ()}
        if given is None or found == {None}:
            return None
        return tuple(label for label in labels if label in found)

    sets = {given: respelt(given) for given in {example.label for example in data.examples}}
    examples = tuple(example._replace(label=sets[example.label]) for example in data.examples)
    data = replace(matched, examples=examples, class_order=respelt(data.class_order) or ())
    return _labelled(data) if required else data


def training_labels(data: Dataset, names: Sequence[str]) -> Labels:
    """The labels to learn: as named, or in the source's order, or sorted."""
    labels = tuple(names or data.class_order or stated_labels(_each_name(data)))
    if len(set(map(label_key, labels))) < len(labels):
        raise InputError(f"--labels names a label twice: {listing(labels)}.")
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise InputError(
            f"A model needs 2 to {MAX_CLASSES:,} different labels, and {data.name} has "
            f"{len(labels):,}. Check --label-column."
        )
    return labels


def _each_name(data: Dataset) -> Dataset:
    """The data with one example for each name that it holds or declares."""
    names = [name for example in data.examples for name in example.label or ()]
    distinct = dict.fromkeys([*names, *data.class_order])
    return replace(data, examples=tuple(Example(0, "", name) for name in distinct))


def _unknown_names(names: Dataset, labels: Sequence[str]) -> InputError:
    unknown = [name for name in names.labels if not is_missing(name) and not _is_one(name, labels)]
    return InputError(
        f"{names.name} has labels that the model lacks: {listing(unknown)}. The model's are "
        f"{listing(labels)}. Correct the data, or name the model's labels in order with --labels."
    )


def _is_one(name: str, labels: Sequence[str]) -> bool:
    try:
        class_index(name, labels, "the data")
    except InputError:
        return False
    return True


def _labelled(data: Dataset) -> Dataset:
    """The data with the rows whose labels are unknown skipped."""
    labelled = tuple(example for example in data.examples if example.label is not None)
    if not labelled:
        raise InputError(f"No row of {data.name} has a label.")
    unlabelled = [Skipped(e.row, "no label") for e in data.examples if e.label is None]
    skipped = sorted([*data.skipped, *unlabelled], key=lambda skip: skip.row)
    return replace(data, examples=labelled, skipped=tuple(skipped))
