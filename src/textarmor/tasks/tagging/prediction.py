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
from textarmor.tasks.prediction import Prediction
from textarmor.tasks.tagging.entities import tags_of
from textarmor.tasks.tagging.metrics import recognition
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.results import Mention, Recognition, mentions


class TaggingRow(Record):
    row: int
    text: str
    label: list[Mention] | None
    prediction: list[Mention]
    tokens: list[str]
    tags: list[str]
    verdict: str | None


class TaggingResult(Prediction):
    """The result of `predict` for a tagger."""

    task: str = Tagger.task
    counts: dict[str, int]
    """How many entities of each type were found."""
    f1: float | None
    clean: Recognition | None = Field(repr=False)
    rows: list[TaggingRow] = Field(exclude=True, repr=False)

    @property
    def score(self) -> float | None:
        return self.f1


def tagging_result(
    model: Tagger, data: Dataset, found: Sequence[Tagging], settings: SavedSettings
) -> TaggingResult:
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
        for example, answer in zip(data.examples, found, strict=True)
    ]
    clean = recognition([(r.label or (), r.prediction) for r in rows]) if tagged else None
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
