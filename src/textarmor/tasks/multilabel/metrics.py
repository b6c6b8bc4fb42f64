"""Precision, recall and F1 of each label, and of all labels together."""

from collections.abc import Collection, Sequence

import numpy as np
from pydantic import Field

from textarmor.core.arrays import Floats, Masks
from textarmor.core.records import Figures
from textarmor.pages.formats import bounds, percent
from textarmor.stats.intervals import bootstrap, rates


class LabelFigures(Figures):
    """One label's figures. A figure that the rows cannot give is None."""

    rows: int
    """The rows that have this label."""
    precision: float | None
    """The share of the rows that got it which have it."""
    recall: float | None
    """The share of its rows in which it is found."""
    f1: float | None
    """The harmonic mean of precision and recall."""


class LabelScores(Figures):
    """How well the labels of some rows are found. A figure that they cannot give is None."""

    accuracy: float
    """The share of the rows that got exactly their labels."""
    precision: float | None
    """The share of all the given labels that are true: the micro average."""
    recall: float | None
    """The share of all the true labels that are found."""
    f1: float | None
    """The harmonic mean of those two."""
    macro_f1: float | None
    """The mean F1 of the labels that some row has."""
    per_class: dict[str, LabelFigures] = Field(repr=False)
    """The figures of each label."""

    @property
    def sentence(self) -> str:
        """The main figures, for the terminal."""
        return (
            f"Micro F1 {percent(self.f1)}, macro F1 {percent(self.macro_f1)}. Exactly the right "
            f"labels on {percent(self.accuracy)} of the rows ({bounds(self, 'accuracy')})."
        )


def label_scores(
    truth: Sequence[Collection[str]], given: Sequence[Collection[str]], labels: Sequence[str]
) -> LabelScores:
    """The figures of these `labels`, from each row's true ones and those that it was given."""
    actual = _indicators(truth, labels)
    predicted = _indicators(given, labels)
    found = actual & predicted
    counts = np.stack([found, actual, predicted]).astype(float)
    present = actual.any(axis=0)

    def statistics(weights: Floats) -> dict[str, Floats]:
        hits, true, answered = weights @ counts
        f1 = 2 * hits / (true + answered)
        return {
            "precision": hits.sum(axis=1) / answered.sum(axis=1),
            "recall": hits.sum(axis=1) / true.sum(axis=1),
            "f1": 2 * hits.sum(axis=1) / (true + answered).sum(axis=1),
            "macro_f1": np.nansum(f1[:, present], axis=1) / np.isfinite(f1[:, present]).sum(axis=1),
        }

    values, intervals = bootstrap(statistics, len(actual))
    exact = int((actual == predicted).all(axis=1).sum())
    shares, share_intervals = rates(accuracy=(exact, len(actual)))
    totals = counts.sum(axis=1).astype(int).T.tolist()
    per_class = {name: _label_figures(*each) for name, each in zip(labels, totals, strict=True)}
    return LabelScores.model_validate(
        {**values, **shares, "intervals": intervals | share_intervals, "per_class": per_class}
    )


def _indicators(rows: Sequence[Collection[str]], labels: Sequence[str]) -> Masks:
    return np.array([[label in row for label in labels] for row in rows])


def _label_figures(hits: int, actual: int, predicted: int) -> LabelFigures:
    shares, intervals = rates(precision=(hits, predicted), recall=(hits, actual))
    f1 = 2 * hits / (actual + predicted) if actual else None
    return LabelFigures(rows=actual, f1=f1, intervals=intervals, **shares)
