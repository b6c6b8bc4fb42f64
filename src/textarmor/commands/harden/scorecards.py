"""The few figures by which versions of a model are compared."""

from collections.abc import Container, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from textarmor.commands.harden.result import ClassEndings, Ending, PairedTest, Scorecard
from textarmor.stats.intervals import rates, wilson
from textarmor.stats.significance import paired_interval
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.prediction import PredictResult
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.tagging.audit import EntityAuditResult
from textarmor.tasks.tagging.prediction import TaggingResult
from textarmor.tasks.tagging.results import TaggedRow

_MEASURES = ("ece", "confidence_shift", "lc", "ari", "focus_stability")
_PAIRS = (("standard", "guarded"), ("threshold", "guarded"), ("standard", "hardened"))


def scorecard(
    clean: PredictResult | TaggingResult,
    audit: AuditResult | EntityAuditResult | None,
    families: Mapping[str, Sequence[str]],
    reviewed: Container[int],
) -> Scorecard:
    """`reviewed` holds the audit's rows that a guard sent to review, clean or attacked."""
    verdicts = [row.verdict for row in clean.rows]
    fields: dict[str, Any] = {
        "accuracy": clean.accuracy if isinstance(clean, PredictResult) else clean.f1
    }
    intervals = {}
    if verdicts[0]:
        fields["review_rate"] = verdicts.count("review") / len(verdicts)
        intervals["review_rate"] = wilson(verdicts.count("review"), len(verdicts))
    if audit is None:
        return Scorecard(**fields, intervals=intervals)
    counted = [row for row in audit.rows if audit.attacks[row.attack].counted]
    parts = [
        {outcome.first.row: not outcome.withstood for outcome in row_outcomes(rows, most)}
        for names in families.values()
        if (rows := [row for row in counted if row.attack in names])
        for most in audit.settings.budgets
    ]
    fields |= {
        "worst_rdr": audit.worst_case.rdr,
        "attacks": {name: figures.rdr for name, figures in audit.attacks.items()},
        "broken": {
            (row := outcome.first.row): (
                not outcome.withstood,
                fmean([part[row] for part in parts] or [0]),
            )
            for outcome in row_outcomes(counted)
            if outcome.correct
        },
    }
    ends = endings(counted, reviewed)
    right = sum(ending.end == "right" for ending in ends.values())
    fields |= {"endings": ends, "right_without_review": right / len(ends)}
    intervals["right_without_review"] = wilson(right, len(ends))
    if isinstance(audit, EntityAuditResult):
        return Scorecard(**fields, intervals=intervals, robust_accuracy=audit.robust_f1)
    if "rdr" in audit.worst_case.intervals:
        intervals["worst_rdr"] = audit.worst_case.intervals["rdr"]
    budgets = list(audit.budgets.values())
    by_family = {n: [b.families[n].robust_accuracy for b in budgets] for n in budgets[0].families}
    measures = {n: [getattr(found, n) for found in audit.attacks.values()] for n in _MEASURES}
    return Scorecard(
        **fields,
        intervals=intervals,
        robust_accuracy=audit.worst_case.robust_accuracy,
        mean_rdr=audit.mean_rdr,
        families=_means(by_family),
        measures=_means(measures),
        outcomes=audit.outcomes or {},
        per_class={label: _class_endings(ends, label) for label in audit.model.labels},
    )


def endings(rows: Sequence[AttackRow | TaggedRow], reviewed: Container[int]) -> dict[int, Ending]:
    """Each row at its worst. A tagger's row is right only if all of its entities are."""
    mistagged = {
        row.row
        for row in rows
        if isinstance(row, TaggedRow) and row.strongest.prediction != row.strongest.label
    }
    found = {}
    for outcome in row_outcomes(rows):
        row = outcome.first
        label = row.label if isinstance(row, AttackRow) else None
        if outcome.fewest_edits is not None:
            found[row.row] = Ending(label=label, end="wrongly_accepted")
        elif row.row in reviewed:
            found[row.row] = Ending(label=label, end="in_review")
        elif outcome.unresolved:
            found[row.row] = Ending(label=label, end="unresolved")
        elif not outcome.correct or row.row in mistagged:
            found[row.row] = Ending(label=label, end="wrongly_accepted")
        else:
            found[row.row] = Ending(label=label, end="right")
    return found


def _class_endings(ends: Mapping[int, Ending], label: str) -> ClassEndings:
    own = [ending.end for ending in ends.values() if ending.label == label]
    shares, intervals = rates(
        right=(own.count("right"), len(own)),
        in_review=(own.count("in_review"), len(own)),
        wrongly_accepted=(own.count("wrongly_accepted"), len(own)),
    )
    return ClassEndings(rows=len(own), **shares, intervals=intervals)


def _means(values: Mapping[str, Sequence[float | None]]) -> dict[str, float]:
    known = {name: [v for v in own if v is not None] for name, own in values.items()}
    return {name: fmean(own) for name, own in known.items() if own}


def paired_tests(versions: Mapping[str, Scorecard]) -> list[PairedTest]:
    tests = []
    for before, after in (pair for pair in _PAIRS if {*pair} <= versions.keys()):
        rows = sorted(versions[before].broken.keys() & versions[after].broken.keys())
        for column, figure in enumerate(("worst_rdr", "mean_rdr")):
            if rows and getattr(versions[after], figure) is not None:
                old, new = (
                    np.array([versions[v].broken[r][column] for r in rows], float)
                    for v in (before, after)
                )
                names = {"figure": figure, "before": before, "after": after, "rows": len(rows)}
                change = {"change": (new - old).mean(), "interval": paired_interval(new, old)}
                tests.append(PairedTest.model_validate(names | change))
    return tests
