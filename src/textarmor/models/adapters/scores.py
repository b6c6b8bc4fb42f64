"""Reading answers that name their labels, in the shapes that pipelines and fastText give."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.data.labels import label_key
from textarmor.models.adapters.answers import decided

type Scores = dict[str, float]
"""The score of each label that an answer names."""

_FASTTEXT_PREFIX = "__label__"
_NUMBERED = re.compile(r"(?:LABEL_)?(\d+)")


def scores_of(answer: object) -> Scores:
    """The scores in the answer to one text. Empty if it is not labels with scores."""
    match answer:
        case {"labels": labels, "scores": scores}:
            return _paired(labels, scores)
        case {"label": label, "score": score}:
            return _paired([label], [score])
        case Mapping():
            return _paired(answer.keys(), answer.values())
        case [str() as label, score]:
            return _paired([label], [score])
        case [[str(), *_] as labels, np.ndarray() | [Real(), *_] as scores]:
            return _paired(labels, scores)
        case [*parts]:
            return {label: score for part in parts for label, score in scores_of(part).items()}
    return {}


def scores_of_each(output: object, count: int) -> list[Scores] | None:
    """The scores in the answers to `count` texts, if that is what the output is."""
    match output:
        case ([[str(), *_], *_] as labels, [np.ndarray() | [Real(), *_], *_] as scores):
            answers: Sequence[object] = list(zip(labels, scores, strict=False))  # fastText's batch
        case [*items]:
            answers = items
        case _:
            return None
    if len(answers) != count or not scores_of(answers[0]):
        return None
    rows = [scores_of(answer) for answer in answers]
    return rows if all(rows) else None


def _paired(labels: Iterable[object], scores: Iterable[object]) -> Scores:
    try:
        return {
            str(label).removeprefix(_FASTTEXT_PREFIX): float(score)  # type: ignore[arg-type]
            for label, score in zip(labels, scores, strict=True)
        }
    except TypeError, ValueError:
        return {}


def in_order(names: Collection[str]) -> list[str]:
    """Labels that came in no order, by their numbers or else from A to Z."""
    if all(map(_NUMBERED.fullmatch, names)):
        return sorted(names, key=lambda name: int(name.removeprefix("LABEL_")))
    return sorted(names, key=label_key)


def as_matrix(name: str, rows: Sequence[Scores], labels: Sequence[str]) -> Floats:
    """A column for each label. A label that an answer leaves out is masked."""
    named = list({label for row in rows for label in row})
    spelled = [label if label in labels else label.removeprefix("LABEL_") for label in named]
    columns = dict(zip(named, decided(name, spelled, labels), strict=True))
    matrix = np.ma.masked_all((len(rows), len(labels)))
    for index, row in enumerate(rows):
        matrix[index, [columns[label] for label in row]] = list(row.values())
    return matrix
