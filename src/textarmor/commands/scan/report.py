"""The views of a scan: its page, its gate and its lines in the terminal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import regex

from textarmor.commands.scan.result import ScanResult
from textarmor.commands.scan.verdict import UNSEEN_WITHOUT_MODEL, headline, looked_for
from textarmor.commands.scan.wording import KINDS, effect_of, is_hidden, name_of, spelt_out
from textarmor.pages.ci import GateOutcome, gates_of
from textarmor.pages.formats import count, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
from textarmor.scanning.findings import Marker, ScanRow
from textarmor.tasks.labelling import SavedLabel, names_in

_CONTEXT = 140  # An excerpt shows at most this many characters on each side of a trigger.
_EXCERPTS = 4
_SHOWN = 40  # The page shows at most this many doubtful rows, and as many groups of duplicates.


class _Excerpt(NamedTuple):
    """Part of one of a finding's rows."""

    row: int
    pieces: list[str]
    """Plain text and the finding's words, in turn."""


def _excerpt(row: ScanRow, marker: Marker) -> _Excerpt:
    """The text around the finding's first word. A row without one shows its start."""
    text = row.pair[marker.column] if row.pair and marker.column else row.text
    phrases = marker.words or [marker.phrase.removesuffix(" …")]
    pattern = regex.compile(r"(?<!\w)(\L<phrases>)(?!\w)", regex.I, phrases=phrases)
    if not pattern.search(text):  # it lies inside a word, or the script has no spaces
        pattern = regex.compile(r"(\L<phrases>)", regex.I, phrases=phrases)
    match = pattern.search(text)
    start, end = match.span() if match else (0, 0)
    before = text[:start]
    after = text[end:]
    if len(before) > _CONTEXT:
        before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
    pieces = pattern.split(before + text[start:end] + after)
    pieces[1::2] = map(spelt_out, pieces[1::2])
    return _Excerpt(row.row, pieces)


def _excerpts(marker: Marker, rows: Mapping[int, ScanRow]) -> list[_Excerpt]:
    return [_excerpt(rows[row], marker) for row in (marker.examples or marker.rows)[:_EXCERPTS]]


def _label_text(label: SavedLabel) -> str:
    return " + ".join(names_in(label)) or "no label"


def scan_view(result: ScanResult) -> dict[str, object]:
    """What the page shows beside the result's own fields."""
    rows = {row.row: row for row in result.rows}
    doubted = (row for row in result.rows if row.reason and not row.reason.startswith("trigger"))
    title, tone = headline(result)
    return {
        "headline": title,
        "tone": tone,
        "kinds": KINDS,
        "name": name_of,
        "effect": effect_of,
        "is_hidden": is_hidden,
        "label_text": _label_text,
        "examples": [_excerpts(trigger, rows) for trigger in result.triggers],
        "suspect_examples": [_excerpts(suspect, rows) for suspect in result.suspects],
        "looked_for": looked_for(result),
        "doubted": sorted(doubted, key=lambda row: -row.score)[:_SHOWN],
        "groups": [(group, rows[group.rows[0]].full_text) for group in result.duplicates[:_SHOWN]],
    }


@gates_of.register
def _gates(result: ScanResult) -> list[GateOutcome]:
    if not result.settings.fail_on_trigger:
        return []
    return [GateOutcome("fail-on-trigger", result.passed, _gate_reason(result))]


def _gate_reason(result: ScanResult) -> str:
    if result.triggers:
        return "there is a trigger"
    if not result.passed:
        return "this scan could not rule out a trigger"
    reason = "no trigger"
    if result.pretrained_missing:
        reason = f"no trigger by word features, which can miss {UNSEEN_WITHOUT_MODEL}"
    if result.suspects:
        return f"{reason}, but {count(len(result.suspects), 'suspect')} to review"
    return reason


def _table(title: str, markers: Sequence[Marker], after: str) -> TerminalTable:
    rows = []
    for marker in markers:
        proof = marker.proof
        shares = map(percent, (proof.before, proof.after) if proof else (None, None))
        rows.append([name_of(marker), marker.kind, effect_of(marker), len(marker.rows), *shares])
    return TerminalTable([title, "kind", "label", "rows", "works on", after], rows)


@summary_of.register
def _summary(result: ScanResult) -> Summary:
    if result.triggers:
        yield _table("trigger", result.triggers, "after cleaning")
    if result.suspects:
        yield _table("suspect", result.suspects, "without its rows")
    yield from result.verdict.splitlines()
    for gate in _gates(result):
        yield gate.sentence


@page_of.register
def _page(result: ScanResult) -> Page:
    return Page("commands/scan/report.html", scan_view(result))
