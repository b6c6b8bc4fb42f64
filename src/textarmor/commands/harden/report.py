"""The page of `harden`, and what it prints."""

from textarmor.commands.harden.result import DefenseComparison, HardenResult
from textarmor.commands.harden.verdict import headline, how_to_use
from textarmor.pages.formats import percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
lazy from textarmor.commands.harden.charts import harden_view
lazy from textarmor.commands.harden.scorecards import shares_of


@summary_of.register
def _summary(result: HardenResult) -> Summary:
    if result.comparison:
        yield f"{headline(result.comparison)}."
    yield result.verdict
    if result.comparison:
        yield _versions(result.comparison)
    yield how_to_use(result, str(result.folder))


def _versions(comparison: DefenseComparison) -> TerminalTable:
    rows = []
    for name in comparison.titles:
        card = comparison.versions[name]
        ends = shares_of(card.endings.values())
        shares = (
            ends.right,
            ends.in_review,
            ends.wrongly_accepted,
            card.accuracy,
            card.review_rate,
        )
        rows.append([name, *map(percent, shares)])
    titles = ["version", "end right", "in review", "wrong", "clean score", "clean to review"]
    return TerminalTable(titles, rows)


@page_of.register
def _page(result: HardenResult) -> Page:
    return Page("commands/harden/report.html", harden_view(result))
