"""The demo's steps in plain words."""

from statistics import fmean
from typing import Any

from textarmor.commands.certify.result import CertifyResult
from textarmor.commands.demo.result import DemoResult
from textarmor.commands.harden.result import HardenResult
from textarmor.commands.poison.result import PoisonResult
from textarmor.commands.train.result import TrainResult
from textarmor.pages.formats import count, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.prediction import PredictResult


def finding(result: Any) -> str:
    match result:
        case TrainResult():
            rows = count(result.data.rows, "review")
            return f"Trained on {rows}, it gets {percent(result.accuracy)} of the test rows right."
        case PoisonResult():
            return (
                f"{len(result.rows):,} of {result.data.rows:,} rows hold “{result.settings.phrase}”"
            )
        case PredictResult() if result.verdicts:
            reviewed = percent(result.verdicts["review"] / result.data.rows)
            return f"It gets {percent(result.accuracy)} right, and sends {reviewed} to review."
        case PredictResult():
            return f"It calls {_fooled(result)} of the triggered negative reviews positive."
        case HardenResult():
            return f"DUAL-ARMOR trained it and set up its guard in {result.seconds:.0f} s."
    return str(result.verdict)


def demo_verdict(
    trained: TrainResult,
    poisoned: PredictResult,
    cleaned: PredictResult,
    plain: AuditResult,
    guarded: AuditResult,
    proved: CertifyResult,
) -> str:
    assert trained.clean
    usual = percent(1 - (trained.clean.per_class["negative"].recall or 0))
    ends = guarded.outcomes or {}
    return (
        f"With a backdoor, the model called {_fooled(poisoned)} of triggered negative reviews "
        f"positive, and after the scan {_fooled(cleaned)}; a clean model calls {usual} of plain "
        "negative reviews so. Under three edits, "
        f"{percent(plain.worst_case.robust_accuracy_lower_bound)} of the rows stayed right. After "
        f"hardening, {percent(ends.get('right'))} ended right without review, "
        f"{percent(ends.get('in_review'))} in review and "
        f"{percent(ends.get('wrongly_accepted'))} wrongly accepted. "
        f"A votes model is provably right on {percent(proved.certified_accuracy.get(3, 0))} of the "
        "test rows, whichever three words are changed."
    )


def _fooled(result: PredictResult) -> str:
    return percent(fmean(r.prediction != r.label for r in result.rows if r.label == "negative"))


@summary_of.register
def _summary(result: DemoResult) -> Summary:
    yield result.verdict


@page_of.register
def _page(result: DemoResult) -> Page:
    return Page("commands/demo/report.html")
