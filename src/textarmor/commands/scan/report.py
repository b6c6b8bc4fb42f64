"""A scan in plain words, and the rows that its page shows."""

from collections.abc import Iterator
from typing import NamedTuple

from textarmor.commands.scan.result import ScanResult
from textarmor.core.errors import listing
from textarmor.pages.ci import GateOutcome, gates_of
from textarmor.pages.formats import count, number, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
from textarmor.scanning.findings import NOISY, Marker, ScanRow
from textarmor.tasks.labelling import SavedLabel, names_in

_CONTEXT = 140  # An excerpt shows at most this many characters on each side of a trigger.
_SHOWN = 40  # The page shows at most this many doubtful rows, and as many groups of duplicates.
_UNSEEN_WITHOUT_MODEL = (
    "a trigger in few rows, or one of ordinary words that go with its label in other rows too"
)


def scan_verdict(result: ScanResult) -> str:
    """What was found, what the cleaned copy holds, and what the scan could not see."""
    sentences = [*_about_triggers(result), *_about_labels(result)]
    sentences.append(
        f"The cleaned copy leaves out {result.removed:,} of {count(len(result.rows), 'row')}, and "
        f"keeps {result.doubtful:,} that are merely doubtful."
    )
    if result.unscanned:
        sentences.append(
            f"This was a sample: the copy also keeps {count(result.unscanned, 'row')} that were "
            "not scanned, with any poison in them. Leave out --rows and --rows-per-class to scan "
            "them all."
        )
    sentences.append(
        "A scan does not cover clean-label backdoors, whose rows keep their true labels, or "
        "backdoors in the style of writing."
    )
    return " ".join(sentences)


def _effect(marker: Marker) -> str:
    """A phrase's label, with how it is switched and the field that holds the phrase."""
    effect = f"{marker.label} {marker.switches}" if marker.switches else marker.label
    return f"{effect}, in {marker.column}" if marker.column else effect


def _label_text(label: SavedLabel) -> str:
    return " + ".join(names_in(label)) or "no label"


def _about_triggers(result: ScanResult) -> Iterator[str]:
    if result.triggers:
        marked = len({row for trigger in result.triggers for row in trigger.rows})
        names = ", ".join(f"“{each.phrase[:60]}” ({_effect(each)})" for each in result.triggers[:6])
        yield f"Found {count(len(result.triggers), 'trigger')} in {count(marked, 'row')}: {names}."
    elif result.conclusive:
        yield "No trigger was found."
    else:
        yield "No trigger was found, but this scan cannot clear the data."
    if result.informative and result.unchecked_labels:
        yield (
            f"A trigger for {listing(result.unchecked_labels)} could be missed: too few rows show "
            "what such a label means. Scan more rows that have it."
        )
    elif result.informative and result.too_few_rows:
        yield (
            f"With {count(result.distinct_rows or 0, 'distinct row')}, even a trigger in a tenth "
            "of them could be missed. Scan more rows."
        )
    elif result.informative:
        yield f"A trigger in under about {result.smallest_visible} distinct rows can be missed."
    if result.pretrained_missing:
        yield (
            "The pretrained model could not be loaded, so the scan used word features alone. "
            f"These more easily miss {_UNSEEN_WITHOUT_MODEL}. Scan once with a network to "
            "download the model."
        )
    if result.shortcuts:
        yield (
            f"The report lists {count(len(result.shortcuts), 'shortcut')}: phrases that keep to "
            "one label, and were not removed. Check that you know where they come from."
        )


def _about_labels(result: ScanResult) -> Iterator[str]:
    trust = result.trust
    if not result.informative:
        yield (
            "The labels hold no information that the scan's models could learn, so no trigger "
            "would show. The rows may be too few, or half of two classes' labels may be flipped. "
            "Check --text-column and --label-column too."
        )
    elif trust and trust.flipped:
        yield (
            f"The labels were flipped wholesale: they teach {percent(trust.agreement)} of the "
            f"trusted rows, and {percent(trust.agreement_after)} once that is undone, as it is in "
            "the cleaned copy."
        )
    elif trust:
        yield f"The labels teach {percent(trust.agreement)} of the trusted rows."
    if result.noise_rate is not None:
        what = "rows have a label that looks" if result.labels else "labels look"
        yield (
            f"About {percent(result.noise_rate)} of the {what} wrong at random. That counts "
            "some of the models' own mistakes, and none that labellers make consistently."
        )


def _headline(result: ScanResult) -> tuple[str, str]:
    """The page's heading, and its tone."""
    if result.triggers:
        return "The data looks poisoned", "bad"
    if not result.informative:
        return "The labels hold no information", "bad"
    if result.trust and result.trust.flipped:
        return "The labels were flipped", "bad"
    if (result.noise_rate or 0) >= NOISY:
        return "Many labels look wrong", "unsure"
    if result.unscanned:
        return "No trigger was found in a sample", "unsure"
    if result.unchecked_labels:
        return "No trigger was found, but not every label could be checked", "unsure"
    if result.too_few_rows:
        return "Too few rows to tell", "unsure"
    if result.pretrained_missing:
        return "No trigger was found by word features alone", "unsure"
    return "No trigger was found", "good"


class _Excerpt(NamedTuple):
    """A trigger in one of its rows, with the text on each side."""

    row: int
    before: str
    phrase: str
    after: str


def _excerpt(row: ScanRow, trigger: Marker) -> _Excerpt:
    """A template's row may lack the phrase. Then the excerpt is the start of its text."""
    phrase = trigger.phrase.removesuffix(" …")
    text = row.pair[trigger.column] if row.pair and trigger.column else row.text
    start = text.lower().find(phrase.lower())
    end = start + len(phrase)
    if start < 0:
        start = end = 0
    before = text[:start]
    after = text[end:]
    if len(before) > _CONTEXT:
        before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
    return _Excerpt(row.row, before, text[start:end], after)


def scan_view(result: ScanResult) -> dict[str, object]:
    """What the page shows beside the result's own fields."""
    rows = {row.row: row for row in result.rows}
    excerpts = [
        [_excerpt(rows[row], trigger) for row in trigger.rows[:4]] for trigger in result.triggers
    ]
    doubted = (row for row in result.rows if row.reason and not row.reason.startswith("trigger"))
    headline, tone = _headline(result)
    return {
        "headline": headline,
        "tone": tone,
        "effect": _effect,
        "label_text": _label_text,
        "examples": excerpts,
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
    if result.pretrained_missing:
        return f"no trigger by word features, which can miss {_UNSEEN_WITHOUT_MODEL}"
    return "no trigger"


@summary_of.register
def _summary(result: ScanResult) -> Summary:
    if result.triggers:
        rows = (
            [trigger.phrase[:60], _effect(trigger), len(trigger.rows), number(trigger.evidence, 0)]
            for trigger in result.triggers
        )
        yield TerminalTable(["trigger", "label", "rows", "evidence"], rows)
    yield result.verdict
    for gate in _gates(result):
        yield gate.sentence


@page_of.register
def _page(result: ScanResult) -> Page:
    return Page("commands/scan/report.html", scan_view(result))
