"""The page of `harden`, and what it prints."""

from textarmor.commands.harden.result import HardenResult
from textarmor.pages.formats import percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
lazy from textarmor.commands.harden.charts import harden_view


@summary_of.register
def _summary(result: HardenResult) -> Summary:
    if result.comparison:
        titles = ["version", "clean", "to review", "unbroken", "end right", "worst RDR", "mean RDR"]
        rows = []
        for name, card in result.comparison.versions.items():
            attacked = card.robust_accuracy, card.right_without_review
            figures = card.accuracy, card.review_rate, *attacked, card.worst_rdr, card.mean_rdr
            rows.append([name, *map(percent, figures)])
        yield TerminalTable(titles, rows)
    yield result.verdict
    yield f"Model: {result.folder}"


@page_of.register
def _page(result: HardenResult) -> Page:
    return Page("commands/harden/report.html", harden_view(result))
