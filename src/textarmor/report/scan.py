"""A scan in plain words, and the rows that its page shows."""

from typing import Any

from textarmor.core.scanning import NOISY, ScanResult
from textarmor.report.text import count, percent

_CONTEXT = 140
_SHOWN = 40


def scan_verdict(result: ScanResult) -> str:
    marked = len({row for trigger in result.triggers for row in trigger.rows})
    names = ", ".join(f"“{t.phrase[:60]}” ({t.label})" for t in result.triggers[:6])
    sentences = [
        f"Found {count(len(result.triggers), 'trigger')} in {count(marked, 'row')}: {names}."
        if result.triggers
        else "No trigger was found."
    ]
    if not result.informative:
        sentences.append(
            "The labels hold no information: no model can tell them from the texts, as when half "
            "of two classes' labels are flipped. Nothing can restore them. If that is a surprise, "
            "check --text-column and --label-column."
        )
    elif (trust := result.trust) and (trust.relabelled or trust.inverted):
        sentences.append(
            f"The labels were flipped wholesale: they teach {percent(trust.agreement)} of the "
            f"trusted rows, and {percent(trust.agreement_after)} once that is undone, as it is in "
            "the cleaned copy."
        )
    elif trust:
        sentences.append(f"The labels teach {percent(trust.agreement)} of the trusted rows.")
    if result.noise_rate is not None:
        sentences.append(
            f"About {percent(result.noise_rate)} of the labels look wrong at random; a mistake "
            "that labellers make consistently does not show."
        )
    sentences.append(
        f"The cleaned copy leaves out {result.removed:,} of {count(len(result.rows), 'row')}, and "
        f"keeps {result.doubtful:,} that are merely doubtful."
    )
    if result.unscanned:
        sentences.append(
            f"This was a sample: the copy also keeps {count(result.unscanned, 'row')} that were "
            "not scanned, with any poison in them. Leave out --rows to scan them all."
        )
    return " ".join(sentences)


def scan_view(result: ScanResult) -> dict[str, Any]:
    rows = {row.row: row for row in result.rows}

    def around(row: int, phrase: str) -> tuple[int, str, str, str]:
        text, phrase = rows[row].text, phrase.removesuffix(" …")
        start = text.lower().find(phrase.lower())
        start, end = (start, start + len(phrase)) if start >= 0 else (0, 0)
        before, after = text[:start], text[end:]
        if len(before) > _CONTEXT:
            before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
        return row, before, text[start:end], after

    doubted = (row for row in result.rows if row.reason and not row.reason.startswith("trigger"))
    return {
        "examples": [[around(row, t.phrase) for row in t.rows[:4]] for t in result.triggers],
        "noisy": (result.noise_rate or 0) >= NOISY,
        "doubted": sorted(doubted, key=lambda row: -row.score)[:_SHOWN],
        "groups": [(group, rows[group.rows[0]].text) for group in result.duplicates[:_SHOWN]],
    }
