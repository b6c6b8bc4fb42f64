"""A classifier's predictions, as a result."""

from collections import Counter

import numpy as np
from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Record
from textarmor.core.verdicts import VERDICTS
from textarmor.pages.formats import count, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
from textarmor.tasks.classification.figures import Classification
from textarmor.tasks.classification.metrics import class_indices, classification
from textarmor.tasks.classification.model import Classifier, Predictions, answers
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.pairs import FixedText, for_pairs
from textarmor.tasks.prediction import SHOWN_ROWS, Prediction, for_guards, input_excerpt, tally


class PredictionRow(Record):
    """A classifier's answer to one row."""

    row: int
    """The row's number in the data, from 0."""
    text: str
    """Its text. Of a pair, it is the one that `edit_column` names."""
    context: FixedText | None = for_pairs()
    """The other text of a pair."""
    label: str | None
    """Its true class, if the data has one."""
    prediction: str
    """The model's class."""
    probabilities: list[float]
    """The probability of each class, in the order of the result's `labels`."""
    verdict: str | None = None
    """From a guarded model: accept, repaired or review."""
    read: str | None = for_guards()
    """From a model with our guard: `text` as the guard read it."""


class PredictResult(Prediction):
    """The result of `predict` for a classifier."""

    task: str = Classifier.task
    labels: tuple[str, ...]
    """The model's classes, in order."""
    counts: dict[str, int]
    """How many rows each class was predicted for."""
    verdicts: dict[str, int] = {}
    """For a guarded model: how many rows got each verdict."""
    accuracy: float | None
    """The share of the labelled rows that are right, if there are any."""
    clean: Classification | None = Field(repr=False)
    """All the figures on the labelled rows."""
    rows: list[PredictionRow] = Field(exclude=True, repr=False)
    """The answer to each row."""

    @property
    def score(self) -> float | None:
        return self.accuracy

    def confidence(self, row: PredictionRow) -> float:
        """The probability of a row's prediction."""
        return dict(zip(self.labels, row.probabilities, strict=True)).get(row.prediction, 0.0)


def prediction_result(
    model: Classifier, data: Dataset, predictions: Predictions, settings: SavedSettings
) -> PredictResult:
    """The answer to each row, and the figures on those that have a label."""
    rows = [
        PredictionRow(
            row=example.row,
            text=example.text,
            context=FixedText.of(example.context),
            label=example.label,
            prediction=answer.prediction(model.labels),
            probabilities=answer.probabilities.tolist(),
            verdict=VERDICTS[answer.verdict] if model.guarded else None,
        )
        for example, answer in zip(data.examples, answers(predictions), strict=True)
    ]
    counts = Counter(row.prediction for row in rows)
    verdicts = Counter(row.verdict for row in rows)
    clean = _figures(model, data, predictions)
    return PredictResult(
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=settings,
        labels=model.labels,
        counts=dict.fromkeys(model.labels, 0) | counts,
        verdicts={name: verdicts[name] for name in VERDICTS} if model.guarded else {},
        accuracy=clean.accuracy if clean else None,
        clean=clean,
        rows=rows,
    )


def _figures(model: Classifier, data: Dataset, predictions: Predictions) -> Classification | None:
    labelled = np.array([example.label is not None for example in data.examples])
    if not labelled.any():
        return None
    truth = class_indices(data.labels, model.labels)
    return classification(truth, predictions[labelled], model.labels)


@summary_of.register
def _summary(result: PredictResult) -> Summary:
    lines = [
        [input_excerpt(row.text, row.context), row.prediction, percent(result.confidence(row))]
        for row in result.rows[:SHOWN_ROWS]
    ]
    yield TerminalTable(["text", "prediction", "confidence"], lines)
    yield f"Classified {count(len(result.rows), 'row')}. All of them are in rows.jsonl."
    yield tally("Predictions", result.counts)
    if result.verdicts:
        yield tally("Verdicts", result.verdicts)
    if result.clean:
        yield result.clean.sentence


@page_of.register
def _page(result: PredictResult) -> Page:
    return Page("tasks/classification/predict.html")
