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
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.prediction import Prediction


class PredictionRow(Record):
    row: int
    text: str
    label: str | None
    prediction: str
    probabilities: list[float]
    """In the order of the result's `labels`."""
    verdict: str | None = None
    """From a guarded model: accept, repaired or review."""


class PredictResult(Prediction):
    """The result of `predict` for a classifier."""

    task: str = Classifier.task
    labels: tuple[str, ...]
    counts: dict[str, int]
    """How many rows each class was predicted for."""
    verdicts: dict[str, int] = {}
    accuracy: float | None
    clean: Classification | None = Field(repr=False)
    rows: list[PredictionRow] = Field(exclude=True, repr=False)

    @property
    def score(self) -> float | None:
        return self.accuracy


def prediction_result(
    model: Classifier, data: Dataset, found: Predictions, settings: SavedSettings
) -> PredictResult:
    labelled, clean = np.array([example.label is not None for example in data.examples]), None
    if labelled.any():
        truth = class_indices(data.labels, model.labels)
        clean = classification(truth, found[labelled], model.labels)
    decided = [model.labels[index] for index in found.decisions]
    verdicts = [VERDICTS[index] if model.guarded else None for index in found.verdicts]
    counts = np.bincount(found.decisions, minlength=len(model.labels)).tolist()
    answers = zip(data.examples, decided, found.probabilities.tolist(), verdicts, strict=True)
    return PredictResult(
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=settings,
        labels=model.labels,
        counts=dict(zip(model.labels, counts, strict=True)),
        verdicts={name: verdicts.count(name) for name in VERDICTS if model.guarded},
        accuracy=clean.accuracy if clean else None,
        clean=clean,
        rows=[
            PredictionRow(**e._asdict(), prediction=name, probabilities=chances, verdict=verdict)
            for e, name, chances, verdict in answers
        ],
    )


@summary_of.register
def _summary(result: PredictResult) -> Summary:
    shown = result.rows[:10]
    yield TerminalTable(
        ["text", "prediction", "confidence"],
        (
            [
                " ".join(row.text[:200].split())[:48],
                row.prediction,
                percent(row.probabilities[result.labels.index(row.prediction)]),
            ]
            for row in shown
        ),
    )
    yield f"Classified {count(len(result.rows), 'row')}. All of them are in rows.jsonl."
    for title, counts in (("Predictions", result.counts), ("Verdicts", result.verdicts)):
        if shares := [f"{n:,} {name}" for name, n in Counter(counts).most_common()]:
            yield f"{title}: {', '.join(shares[:10])}{', …' * bool(shares[10:])}."
    if result.clean:
        yield result.clean.sentence


@page_of.register
def _page(result: PredictResult) -> Page:
    return Page("tasks/classification/predict.html")
