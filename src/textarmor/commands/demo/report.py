"""The page of `demo`, and what it prints."""

from textarmor.commands.demo.result import DemoResult
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of


@summary_of.register
def _summary(result: DemoResult) -> Summary:
    yield result.verdict


@page_of.register
def _page(result: DemoResult) -> Page:
    return Page("commands/demo/report.html")
