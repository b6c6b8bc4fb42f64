"""The demo's steps in plain words."""

from collections.abc import Mapping
from statistics import fmean
from typing import cast

from textarmor.commands.certify.result import CertifyResult
from textarmor.commands.harden.result import HardenResult
from textarmor.commands.poison.result import PoisonResult
from textarmor.commands.train.result import TrainResult
from textarmor.pages.formats import count, percent
from textarmor.pages.result import Result
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.figures import Classification
from textarmor.tasks.classification.prediction import PredictResult


def finding(result: Result) -> str:
    """What one step found."""
    match result:
        case TrainResult():
            rows = count(result.data.rows, "review")
            return f"Trained on {rows}, it gets {percent(result.accuracy)} of the test rows right."
        case PoisonResult():
            phrase = result.settings.phrase
            return f"{len(result.rows):,} of {result.data.rows:,} rows hold “{phrase}”"
        case PredictResult() if result.verdicts:
            reviewed = percent(result.verdicts["review"] / result.data.rows)
            return f"It gets {percent(result.accuracy)} right, and sends {reviewed} to review."
        case PredictResult():
            return f"It calls {_fooled(result)} of the triggered negative reviews positive."
        case HardenResult():
            return f"It was trained on attacked texts and given a guard in {result.seconds:.0f} s."
    return str(dict(result)["verdict"])


def demo_verdict(results: Mapping[str, Result]) -> str:
    """What the steps add up to. `results` holds each step's result under its folder's name."""
    certified = cast(CertifyResult, results["certificate"]).certified_accuracy.get(3, 0)
    return (
        f"{_on_the_backdoor(results)} {_on_hardening(results)} A votes model is provably right on "
        f"{percent(certified)} of the test rows, whichever three words are changed."
    )


def _on_the_backdoor(results: Mapping[str, Result]) -> str:
    poisoned = _fooled(cast(PredictResult, results["backdoor"]))
    cleaned = _fooled(cast(PredictResult, results["backdoor-again"]))
    clean = cast(Classification, cast(TrainResult, results["model"]).clean)
    baseline = percent(1 - (clean.per_class["negative"].recall or 0))
    return (
        f"With a backdoor, the model called {poisoned} of triggered negative reviews positive, and "
        f"after the scan {cleaned}; a clean model calls {baseline} of plain negative reviews so."
    )


def _on_hardening(results: Mapping[str, Result]) -> str:
    before = cast(AuditResult, results["audit"]).worst_case.robust_accuracy_lower_bound
    after = cast(AuditResult, results["audit-again"]).outcomes or {}
    return (
        f"Under three edits, {percent(before)} of the rows stayed right. After hardening, "
        f"{percent(after.get('right'))} ended right without review, "
        f"{percent(after.get('in_review'))} in review and "
        f"{percent(after.get('wrongly_accepted'))} wrongly accepted."
    )


def _fooled(result: PredictResult) -> str:
    """The percentage of the negative reviews that the model got wrong."""
    negative = [row for row in result.rows if row.label == "negative"]
    return percent(fmean(row.prediction != row.label for row in negative))
