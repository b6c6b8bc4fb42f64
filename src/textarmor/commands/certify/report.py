"""A certificate in plain words, and its page."""

from textarmor.commands.certify.result import CertifyResult
from textarmor.pages.formats import count, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of
lazy from textarmor.commands.certify.charts import accuracy_chart

_UNITS = {"words": "changed word", "chars": "character edit", "poison": "poisoned row"}
_COVERAGE = {
    ("votes", "words"): "It covers any words replaced, inserted or deleted, where a word is a "
    "run of letters, digits or underscores, so that breaking one into pieces is several changes; "
    "it does not cover poisoned training data.",
    ("votes", "chars"): "It covers any Unicode characters replaced, inserted or deleted, so "
    "swapping two letters is two edits; it does not cover poisoned training data.",
    ("masking", "words"): "It covers words replaced one for one, where a word is what lies between "
    "white space; it does not cover words inserted, deleted, split or joined.",
    ("partitions", "poison"): "It covers training rows flipped, added or removed among the model's "
    "classes, where a rewritten row counts twice; it does not cover any change to the test "
    "text, such as a trigger.",
}


def coverage(method: str, threat: str, wrapped: bool) -> str:
    """What the certificates cover. A `wrapped` model votes on masked texts only for the proof."""
    warning = (
        " It is about this model's vote on masked texts, and not about its own predictions. "
        "train --masked makes a model that predicts by that vote, and is far better at it."
    )
    covered = _COVERAGE[method, threat]
    return covered + warning if wrapped else covered


def _landmarks(result: CertifyResult) -> list[int]:
    usual = (1, 10, 50, 100) if result.settings.threat == "poison" else (1, 2, 3, 5)
    return [radius for radius in usual if radius in result.certified_accuracy]


def certify_verdict(result: CertifyResult) -> str:
    """The finding in a few sentences."""
    unit = _UNITS[result.settings.threat]
    proved = (
        f"{percent(result.certified_accuracy[r])} under {count(r, unit)}"
        for r in _landmarks(result)
    )
    subject = (
        "The accuracy of the vote on masked texts" if result.method == "masking" else "Accuracy"
    )
    sentences = [
        f"{subject} is {percent(result.accuracy)}, and provably at least {', '.join(proved)}."
    ]
    if result.confidence < 1:
        sentences.append(
            f"Each row's proof holds with {percent(result.confidence)} confidence, and "
            f"{count(result.abstained, 'abstention')} count as wrong."
        )
    if result.attacked_rows:
        sentences.append(
            f"Our attacks broke {result.broken_certificates} of the certificates of "
            f"{count(result.attacked_rows, 'row')}."
        )
    return " ".join([*sentences, result.covers])


@summary_of.register
def _summary(result: CertifyResult) -> Summary:
    yield result.verdict


@page_of.register
def _page(result: CertifyResult) -> Page:
    unit = _UNITS[result.settings.threat]
    shown = {"curve": accuracy_chart(result, unit), "unit": unit, "landmarks": _landmarks(result)}
    return Page("commands/certify/report.html", shown)
