"""A tagger's predictions, as a result."""

from collections import Counter
from collections.abc import Sequence

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Record
from textarmor.core.verdicts import VERDICTS
from textarmor.pages.formats import count
from textarmor.pages.page import Page, page_of
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.prediction import Prediction, for_guards
from textarmor.tasks.tagging.entities import tags_of
from textarmor.tasks.tagging.metrics import recognition
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.results import Mention, Recognition, mentions


class TaggingRow(Record):
    """A tagger's answer to one row."""

    row: int
    """The row's number in the data, from 0."""
    text: str
    """Its text."""
    label: list[Mention] | None
    """Its gold entities, if the data is tagged."""
    prediction: list[Mention]
    """The entities that the model found."""
    tokens: list[str]
    """The words that got a tag."""
    tags: list[str]
    """The predicted IOB2 tag of each."""
    verdict: str | None
    """The guard's verdict, if the model has a guard."""
    read: str | None = for_guards()
    """From a model with our guard: `text` as the guard read it."""


class TaggingResult(Prediction):
    """The result of `predict` for a tagger."""

    task: str = Tagger.task
    counts: dict[str, int]
    """How many entities of each type were found."""
    f1: float | None
    """The entity F1, if the data is tagged."""
    clean: Recognition | None = Field(repr=False)
    """All the scores, if the data is tagged."""
    rows: list[TaggingRow] = Field(exclude=True, repr=False)
    """The answer to each row."""

    @property
    def score(self) -> float | None:
        return self.f1


def tagging_result(
    model: Tagger, data: Dataset, answers: Sequence[Tagging], settings: SavedSettings
) -> TaggingResult:
    """The entities in each row, and the scores if the data is tagged."""
    tagged = data.task == Tagger.task
    rows = [
        TaggingRow(
            row=example.row,
            text=example.text,
            label=mentions(example.text, example.label) if tagged else None,
            prediction=mentions(example.text, answer.entities),
            tokens=[example.text[start:end] for start, end in answer.words],
            tags=tags_of(answer.words, answer.entities),
            verdict=VERDICTS[answer.verdict] if model.guarded else None,
        )
        for example, answer in zip(data.examples, answers, strict=True)
    ]
    clean = recognition([(row.label or (), row.prediction) for row in rows]) if tagged else None
    counts = Counter(mention.type for row in rows for mention in row.prediction)
    return TaggingResult(
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=settings,
        counts=counts,
        f1=clean.f1 if clean else None,
        clean=clean,
        rows=rows,
    )


@summary_of.register
def _summary(result: TaggingResult) -> Summary:
    yield TerminalTable(["type", "entities"], result.counts.items())
    yield f"Tagged {count(len(result.rows), 'row')}. All of them are in rows.jsonl."
    if result.clean:
        yield result.clean.sentence


@page_of.register
def _page(result: TaggingResult) -> Page:
    return Page("tasks/tagging/predict.html")
