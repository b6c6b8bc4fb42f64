"""A scan in plain words."""

from collections.abc import Iterator, Sequence

from textarmor.commands.scan.result import ScanResult
from textarmor.commands.scan.wording import effect_of, name_of
from textarmor.core.errors import listing
from textarmor.jobs.layout import SUSPECTS
from textarmor.pages.formats import count, percent
from textarmor.scanning.findings import NOISY, Marker
from textarmor.tasks.labelling import names_in

UNSEEN_WITHOUT_MODEL = (
    "a trigger in few rows, or one of ordinary words that go with its label in other rows too"
)

_NAMED = 6  # The verdict names at most this many findings of each sort.


def scan_verdict(result: ScanResult) -> str:
    """What was found, what could not be seen and what the cleaned copy holds, each on a line."""
    topics = _about_findings, _about_reach, _about_labels, _about_the_copy
    paragraphs = (" ".join(topic(result)) for topic in topics)
    return "\n".join(filter(None, paragraphs))


def looked_for(result: ScanResult) -> dict[str, int | None]:
    """Each kind of backdoor, with the distinct rows that it needs to be found, if any will do."""
    reach = result.smallest_clean_label
    if reach is None:  # a result of version 0.3
        return {}
    return {
        "A word or sentence, with wrong labels": result.smallest_visible
        if result.informative
        else None,
        "A style or sentence template, with wrong labels": result.smallest_style,
        "A rare token or a sentence at random places, with true labels": reach.rare,
        "Ordinary words at random places, with true labels": reach.ordinary,
        "Invisible characters or look-alike letters, with true labels": reach.hidden,
    }


def _listed(markers: Sequence[Marker], noun: str) -> str:
    """Such as: 2 triggers in 80 rows: “cf” (positive), “mn” (positive)."""
    rows = len({row for marker in markers for row in marker.rows})
    names = ", ".join(map(_named, markers[:_NAMED]))
    return f"{count(len(markers), noun)} in {count(rows, 'row')}: {names}."


def _named(marker: Marker) -> str:
    name = f"“{name_of(marker)}” ({effect_of(marker)})"
    return f"a style, told by {name}" if marker.kind == "style" else name


def _about_findings(result: ScanResult) -> Iterator[str]:
    if result.triggers:
        yield f"Found {_listed(result.triggers, 'trigger')}"
        yield from _about_proof(result.triggers)
    elif not result.conclusive:
        yield "No trigger was found, but this scan cannot clear the data."
    elif result.suspects:
        yield "No trigger was found, but that is no all-clear."
    else:
        yield "No trigger was found."
    if result.suspects:
        yield (
            f"The scan could neither prove nor clear {_listed(result.suspects, 'suspect')} Those "
            f"rows were kept. Review them in {SUSPECTS}."
        )
    if result.shortcuts:
        yield (
            f"The report lists {count(len(result.shortcuts), 'shortcut')}: phrases that keep to "
            "one label, and were not removed. Check that you know where they come from."
        )


def _about_proof(triggers: Sequence[Marker]) -> Iterator[str]:
    proofs = [trigger.proof for trigger in triggers if trigger.proof]
    if not proofs:
        return
    proof = max(proofs, key=lambda each: each.before)
    which = "it" if len(triggers) == 1 else "the strongest"
    share = percent(proof.before)
    if proof.method == "inserted":
        effect = f"{which} turns {share} of a quick model's other answers"
    else:
        effect = f"{which} gets its label from a quick model in {share} of unseen rows"
    yield f"With the data as it is, {effect}, and {percent(proof.after)} after cleaning."


def _about_reach(result: ScanResult) -> Iterator[str]:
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
    reach = result.smallest_clean_label
    sizes = {
        "clean-label mark": reach.rare if reach else None,
        "style": result.smallest_style,
    }
    if needs := [f"a {kind} needs about {rows:,} rows" for kind, rows in sizes.items() if rows]:
        yield f"To be found, {' and '.join(needs)}."
    if unseen := [f"{kind}s" for kind, rows in sizes.items() if not rows]:
        yield f"In this data, the scan cannot rule out backdoors by {' or '.join(unseen)}."
    if result.pretrained_missing:
        yield (
            "The pretrained model could not be loaded, so the scan used word features alone. "
            f"These more easily miss {UNSEEN_WITHOUT_MODEL}. Scan once with a network to "
            "download the model."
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


def _about_the_copy(result: ScanResult) -> Iterator[str]:
    yield (
        f"The cleaned copy leaves out {result.removed:,} of {count(len(result.rows), 'row')}, and "
        f"keeps {result.doubtful:,} that are merely doubtful."
    )
    kept = {name for row in result.rows if not row.flagged for name in names_in(row.final_label)}
    if emptied := sorted({each.label for each in result.triggers if each.switches != "off"} - kept):
        yield f"No row of {listing(emptied)} is left, so take the trigger out of its texts instead."
    if result.unscanned:
        yield (
            f"This was a sample: the copy also keeps {count(result.unscanned, 'row')} that were "
            "not scanned, with any poison in them. Leave out --rows and --rows-per-class to scan "
            "them all."
        )


def headline(result: ScanResult) -> tuple[str, str]:
    """The page's heading, and its tone."""
    if result.triggers:
        return "The data looks poisoned", "bad"
    if not result.informative:
        return "The labels hold no information", "bad"
    if result.trust and result.trust.flipped:
        return "The labels were flipped", "bad"
    if result.suspects:
        return "No trigger is proven, but some rows need a review", "unsure"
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
