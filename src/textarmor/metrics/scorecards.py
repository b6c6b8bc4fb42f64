"""The few figures by which versions of a model are compared."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from textarmor.core.audit import AuditResult
from textarmor.core.entities import EntityAuditResult, TaggingResult
from textarmor.core.hardening import PairedTest, Scorecard
from textarmor.core.prediction import PredictResult
from textarmor.metrics.intervals import wilson
from textarmor.metrics.robustness import fates
from textarmor.metrics.significance import paired_interval

_MEASURES = ("ece", "confidence_shift", "lc", "ari", "focus_stability")
_PAIRS = (("standard", "guarded"), ("threshold", "guarded"), ("standard", "hardened"))


def scorecard(
    clean: PredictResult | TaggingResult,
    audit: AuditResult | EntityAuditResult | None,
    families: Mapping[str, Sequence[str]],
) -> Scorecard:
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
        {fate.first.row: not fate.held for fate in fates(rows, most)}
        for names in families.values()
        if (rows := [row for row in counted if row.attack in names])
        for most in audit.settings.budgets
    ]
    fields |= {
        "worst_rdr": audit.worst_case.rdr,
        "attacks": {name: figures.rdr for name, figures in audit.attacks.items()},
        "broken": {
            (row := fate.first.row): (not fate.held, fmean([part[row] for part in parts] or [0]))
            for fate in fates(counted)
            if fate.correct
        },
    }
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
    )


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
