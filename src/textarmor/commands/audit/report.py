"""The page of `audit`, and what it prints."""

from textarmor.commands.audit.evidence import evidence_view, pieces
from textarmor.commands.audit.findings import findings_of, length_limit_sentence
from textarmor.commands.audit.gates import audit_gates
from textarmor.pages.formats import percent
from textarmor.pages.highlighting import disguises
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Command, Summary, summary_of
from textarmor.tasks.audit import Audit
from textarmor.tasks.findings import Findings, ShownSuccess
from textarmor.tasks.table import task_of

_CONTEXT = 50  # characters on each side of an edit
_LISTED = 4


@page_of.register
def _page(result: Audit) -> Page:
    page = task_of(result).audit_page(result)
    return Page(page.template, {**evidence_view(result), **page.context})


@summary_of.register
def _summary(result: Audit) -> Summary:
    findings = result.findings or findings_of(result)
    yield findings.sentence
    for example in findings.examples:
        yield f"  Row {example.row}, {example.mistake}: {_marked(example)}"
    yield from result.tables()
    if rest := result.verdict.removeprefix(findings.sentence).strip():
        yield rest
    yield from _weak_points(result, findings)
    for step in findings.next_steps:
        yield f"Next: {step.advice}"
        if step.command:
            yield Command(f"  {step.command}")
    for gate in audit_gates(result):
        yield gate.sentence


def _marked(example: ShownSuccess) -> str:
    """The text on one line, with each edit as `[old → new]` or `[+ new]`."""
    parts = []
    for old, new in pieces(example, _CONTEXT):
        if new is None:
            parts.append(old)
            continue
        shown = "".join(character for character, _ in disguises(new, old))
        parts.append(f"[{old} → {shown}]" if old else f" [+ {shown.strip()}] ")
    line = " ".join("".join(parts).split())
    if example.context is None:
        return line
    fixed = " ".join(example.context.text.split())
    if len(fixed) > 2 * _CONTEXT:
        fixed = f"{fixed[: 2 * _CONTEXT]} […]"
    return f"{line} ({example.context.place} text: {fixed})"


def _weak_points(result: Audit, findings: Findings) -> Summary:
    classes = [
        f"“{each.name}” {percent(each.clean)} to {percent(each.attacked)}"
        for each in findings.classes
    ]
    words = [f"“{each.word}” {each.broken} of {each.texts}" for each in findings.words]
    pairs = [
        f"“{each.label}” as “{each.prediction}” {each.texts}" for each in findings.confused_pairs
    ]
    lists = {
        f"Weakest by {result.figure_noun}, without and under attack": classes,
        "Weakest words, by the texts that they broke": words,
        "Most confused, in texts": pairs,
    }
    for title, items in lists.items():
        if items:
            yield f"{title}: {'; '.join(items[:_LISTED])}."
    if findings.length_limit:
        yield f"Length limit: {length_limit_sentence(findings.length_limit)}"
