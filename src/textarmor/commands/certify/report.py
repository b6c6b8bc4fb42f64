"""A certificate in plain words, and its curve."""

from functools import partial
from typing import Any

from textarmor.commands.certify.result import CertifyResult
from textarmor.pages.formats import count, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of

UNITS = {"words": "changed word", "chars": "character edit", "poison": "poisoned row"}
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
    warning = (
        " It is about this model's vote on masked texts, and not about its own predictions. "
        "train --masked makes a model that predicts by that vote, and is far better at it."
    )
    covered = _COVERAGE[method, threat]
    return covered + warning if wrapped else covered


def landmarks(result: CertifyResult) -> list[int]:
    usual = (1, 10, 50, 100) if result.settings.threat == "poison" else (1, 2, 3, 5)
    return [radius for radius in usual if radius in result.certified_accuracy]


def certify_verdict(result: CertifyResult) -> str:
    unit = UNITS[result.settings.threat]
    proved = (
        f"{percent(result.certified_accuracy[r])} under {count(r, unit)}" for r in landmarks(result)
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


def certify_view(result: CertifyResult) -> dict[str, Any]:
    from textarmor.pages.charts import chart

    unit = UNITS[result.settings.threat]
    return {
        "curve": chart(partial(_curves, result), (8, 3.4)),
        "unit": unit,
        "landmarks": landmarks(result),
    }


def _curves(result: CertifyResult, axes: Any) -> None:
    from textarmor.pages.charts import GREY, colour, percent_axis

    shown = {r: v for r, v in result.certified_accuracy.items() if v >= 0.02 or r <= 5}
    curves = [
        ("certified", shown, colour(0), "-"),
        ("attacked", result.attacked_accuracy, colour(1), "-"),
    ]
    if result.attacked_rows < len(result.rows):
        curves.append(
            ("certified, on the attacked rows", result.certified_accuracy_of_attacked, GREY, ":")
        )
    for name, curve, shade, line in curves:
        if curve:
            marker = "o" if len(curve) < 30 else ""
            axes.plot(
                list(curve),
                list(curve.values()),
                line,
                marker=marker,
                ms=4,
                color=shade,
                label=name,
            )
    axes.set_xlabel(f"{UNITS[result.settings.threat].capitalize()}s, at most")
    axes.xaxis.get_major_locator().set_params(integer=True)
    percent_axis(axes, "Accuracy")


@summary_of.register
def _summary(result: CertifyResult) -> Summary:
    yield result.verdict


@page_of.register
def _page(result: CertifyResult) -> Page:
    return Page("commands/certify/report.html", certify_view(result))
