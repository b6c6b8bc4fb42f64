"""Lists of labels that can serve a classifier."""

from dataclasses import replace

from textarmor.core.dataset import Dataset
from textarmor.tasks.classification.model import Classifier


def fits_one_class(data: Dataset) -> bool:
    """Whether its labels are lists of names, and no row has several."""
    lists = [example.label for example in data.examples if example.label]
    return bool(lists) and all(map(_is_one_name, lists))


def _is_one_name(label: object) -> bool:
    return isinstance(label, tuple) and len(label) == 1 and isinstance(label[0], str)


def as_single_labels(data: Dataset) -> Dataset:
    """Data that `fits_one_class`, as a classifier's. An empty list is then a missing label."""
    examples = [e._replace(label=e.label[0] if e.label else None) for e in data.examples]
    return replace(data, examples=tuple(examples), task=Classifier.task)
