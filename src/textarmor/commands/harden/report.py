"""The page of `harden`, and what it prints."""

from textarmor.commands.harden.result import HardenResult
from textarmor.pages.formats import percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
lazy from textarmor.commands.harden.charts import harden_view

_COLUMNS = {
    "clean": "accuracy",
    "to review": "review_rate",
    "unbroken": "robust_accuracy",
    "end right": "right_without_review",
    "worst RDR": "worst_rdr",
    "mean RDR": "mean_rdr",
}


@summary_of.register
def _summary(result: HardenResult) -> Summary:
    if result.comparison:
        rows = [
            [name, *(percent(getattr(card, figure)) for figure in _COLUMNS.values())]
            for name, card in result.comparison.versions.items()
        ]
        yield TerminalTable(["version", *_COLUMNS], rows)
    yield result.verdict
    yield f"Model: {result.folder}"


@page_of.register
def _page(result: HardenResult) -> Page:
    return Page("commands/harden/report.html", harden_view(result))
