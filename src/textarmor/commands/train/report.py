"""The page of `train`, and what it prints."""

from textarmor.commands.train.result import TrainResult
from textarmor.pages.formats import count
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of
from textarmor.tasks.tested import figures_template
lazy from textarmor.commands.train.charts import loss_view


@summary_of.register
def _summary(result: TrainResult) -> Summary:
    rows = count(result.data.rows, "row")
    yield f"Trained {result.model.name} on {rows} in {result.seconds:.0f} s."
    yield f"Model: {result.folder}"
    if result.clean:
        yield result.clean.sentence


@page_of.register
def _page(result: TrainResult) -> Page:
    figures = figures_template(result.clean) if result.clean else None
    return Page("commands/train/report.html", {"figures": figures, **loss_view(result.rows)})
