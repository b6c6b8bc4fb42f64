"""The page of `audit`, and what it prints."""

from textarmor.commands.audit.evidence import evidence_view
from textarmor.commands.audit.gates import audit_gates
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of
from textarmor.tasks.audit import Audit
from textarmor.tasks.table import task_of


@page_of.register
def _page(result: Audit) -> Page:
    page = task_of(result).audit_page(result)
    return Page(page.template, {**evidence_view(result), **page.context})


@summary_of.register
def _summary(result: Audit) -> Summary:
    yield from result.tables()
    yield result.verdict
    for gate in audit_gates(result):
        yield gate.sentence
