"""A multi-label model's predictions, as a result."""

from collections import Counter
from collections.abc import Sequence

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Record
from textarmor.core.verdicts import VERDICTS
from textarmor.pages.formats import count, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.multilabel.metrics import LabelScores, label_scores
from textarmor.tasks.multilabel.model import LabelAnswer, MultiLabelModel
from textarmor.tasks.pairs import FixedText, for_pairs
from textarmor.tasks.prediction import SHOWN_ROWS, Prediction, for_guards, input_excerpt, tally


class LabelledRow(Record):
    """A multi-label model's answer to one row."""

    row: int
    """The row's number in the data, from 0."""
    text: str
    """Its text. Of a pair, it is the one that `edit_column` names."""
    context: FixedText | None = for_pairs()
    """The other text of a pair."""
    label: list[str] | None
    """Its true labels, if the data has them."""
    prediction: list[str]
    """The model's labels."""
    probabilities: list[float]
    """The probability of each label, in the order of the result's `labels`."""
    verdict: str | None = None
    """From a guarded model: accept, repaired or review."""
    read: str | None = for_guards()
    """From a model with our guard: `text` as the guard read it."""


class MultiLabelResult(Prediction):
    """The result of `predict` for a multi-label model."""

    task: str = MultiLabelModel.task
    labels: tuple[str, ...]
    """The model's labels, in order."""
    counts: dict[str, int]
    """How many rows got each label."""
    verdicts: dict[str, int] = {}
    """For a guarded model: how many rows got each verdict."""
    accuracy: float | None
    """The share of the labelled rows that got exactly their labels, if there are any."""
    clean: LabelScores | None = Field(repr=False)
    """All the figures on the labelled rows."""
    rows: list[LabelledRow] = Field(exclude=True, repr=False)
    """The answer to each row."""

    @property
    def score(self) -> float | None:
        return self.clean.f1 if self.clean else None


def multilabel_result(
    model: MultiLabelModel, data: Dataset, answers: Sequence[LabelAnswer], settings: SavedSettings
) -> MultiLabelResult:
    """The answer to each row, and the figures on those whose labels are known."""
    rows = [
        LabelledRow(
            row=example.row,
            text=example.text,
            context=FixedText.of(example.context),
            label=example.label,
            prediction=answer.named(model.labels),
            probabilities=answer.probabilities.tolist(),
            verdict=VERDICTS[answer.verdict] if model.guarded else None,
        )
        for example, answer in zip(data.examples, answers, strict=True)
    ]
    counts = Counter(name for row in rows for name in row.prediction)
    verdicts = Counter(row.verdict for row in rows)
    clean = _figures(rows, data.class_order or model.labels)
    return MultiLabelResult(
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=settings,
        labels=model.labels,
        counts={name: counts[name] for name in model.labels},
        verdicts={name: verdicts[name] for name in VERDICTS} if model.guarded else {},
        accuracy=clean.accuracy if clean else None,
        clean=clean,
        rows=rows,
    )


def _figures(rows: Sequence[LabelledRow], labels: Sequence[str]) -> LabelScores | None:
    truth = [row.label for row in rows if row.label is not None]
    given = [row.prediction for row in rows if row.label is not None]
    return label_scores(truth, given, labels) if truth else None


@summary_of.register
def _summary(result: MultiLabelResult) -> Summary:
    lines = [
        [input_excerpt(row.text, row.context), ", ".join(row.prediction)]
        for row in result.rows[:SHOWN_ROWS]
    ]
    yield TerminalTable(["text", "labels"], lines)
    yield f"Labelled {count(len(result.rows), 'row')}. All of them are in rows.jsonl."
    yield tally("Labels", result.counts)
    if result.verdicts:
        yield tally("Verdicts", result.verdicts)
    if result.clean:
        commonest = sorted(result.clean.per_class.items(), key=lambda item: -item[1].rows)
        scores = [
            [name, figures.rows, percent(figures.precision), percent(figures.recall)]
            for name, figures in commonest[:SHOWN_ROWS]
        ]
        yield TerminalTable(["label", "rows", "precision", "recall"], scores)
        yield result.clean.sentence


@page_of.register
def _page(result: MultiLabelResult) -> Page:
    return Page("tasks/multilabel/predict.html")
