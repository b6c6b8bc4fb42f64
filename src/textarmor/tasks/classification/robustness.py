"""From an audit's rows to its figures."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from math import inf
from statistics import fmean

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.stats.intervals import bootstrap, rates, weighted_mean, wilson
from textarmor.tasks.audit import Effort
from textarmor.tasks.classification.calibration import calibration, ece
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.figures import (
    AttackFigures,
    Breakdown,
    Budget,
    Robustness,
    Trigger,
)
from textarmor.tasks.outcomes import RowOutcome, row_outcomes


def _robustness(row_outcomes: Sequence[RowOutcome]) -> Robustness:
    rows, correct = len(row_outcomes), sum(outcome.correct for outcome in row_outcomes)
    broken = sum(outcome.fewest_edits is not None for outcome in row_outcomes)
    unresolved = sum(outcome.unresolved for outcome in row_outcomes)
    tested = not correct or any(outcome.tested for outcome in row_outcomes)
    values, intervals = rates(
        clean_accuracy=(correct, rows),
        robust_accuracy=(correct - broken, rows * tested),
        robust_accuracy_lower_bound=(correct - broken - unresolved, rows),
        robust_accuracy_meaning_kept=(
            correct - sum(f.broken_with_meaning for f in row_outcomes),
            rows * tested,
        ),
        rdr=(broken, correct * tested),
    )
    counts = {"rows": rows, "correct": correct, "broken": broken, "unresolved": unresolved}
    return Robustness.model_validate({**counts, **values, "intervals": intervals})


def breakdown(rows: Sequence[AttackRow], max_edits: int, free: bool = True) -> Breakdown:
    """A text must survive every attack among the rows."""
    found, by_class = row_outcomes(rows, free=free), defaultdict(list)
    for outcome in found:
        by_class[outcome.first.label].append(outcome)
    whole = _robustness(found)
    used = [int(edits) for outcome in found if (edits := outcome.fewest_edits or inf) < inf]
    most = min(max_edits, max([10, *used]))
    broken = np.bincount(np.array(used, dtype=int), minlength=most + 1).cumsum()[: most + 1]
    return Breakdown(
        **dict(whole),
        per_class={label: _robustness(group) for label, group in sorted(by_class.items())},
        accuracy_by_edits=((whole.correct - broken) / whole.rows).tolist(),
    )


def by_budget(
    rows: Sequence[AttackRow], budgets: Sequence[int], families: Mapping[str, Sequence[str]]
) -> dict[int, Budget]:
    def figures(names: Container[str], most: int, free: bool) -> Robustness:
        return _robustness(row_outcomes([row for row in rows if row.attack in names], most, free))

    ran = list(dict.fromkeys(row.attack for row in rows))
    present = {family: names for family, names in families.items() if {*names} & {*ran}}
    return {
        most: Budget(
            attacks={name: figures([name], most, True) for name in ran},
            families={family: figures(names, most, True) for family, names in present.items()},
            worst_case=figures(ran, most, False),
        )
        for most in budgets
    }


def outcomes(rows: Sequence[AttackRow]) -> dict[str, float]:
    """Each row counts at its worst."""
    names, worst = ("right", "in_review", "wrongly_accepted"), defaultdict[int, int](int)
    for row in rows:
        stopped = "review" in (row.verdict, row.strongest.verdict)
        worst[row.row] = max(
            worst[row.row], 2 if row.status in ("success", "misclassified") else stopped
        )
    return {name: fmean(end == i for end in worst.values()) for i, name in enumerate(names)}


def attack_figures(
    rows: Sequence[AttackRow], spent: Effort, clean_confidence: Mapping[int, float], max_edits: int
) -> AttackFigures:
    basics = breakdown(rows, max_edits)
    confidence = np.array([row.strongest.confidence for row in rows])
    right = np.array([row.strongest.prediction == row.label for row in rows])
    shift = np.array([clean_confidence[row.row] for row in rows]) - confidence
    similarity = np.array([r.similarity if r.status == "success" else None for r in rows], float)
    broke = np.array([r.status == "success" if r.correct else None for r in rows], float)
    stability = np.array([row.focus_stability for row in rows], float)

    def statistics(weights: Floats) -> dict[str, Floats]:
        error, lc = ece(weights, confidence, right), weighted_mean(weights, similarity)
        rdr = weighted_mean(weights, broke) + (np.nan if basics.rdr is None else 0)
        return {
            "ece": error,
            "confidence_shift": weighted_mean(weights, shift),
            "lc": lc,
            "ari": (1 - rdr) * (1 - error) * np.nan_to_num(lc, nan=1),
            "focus_stability": weighted_mean(weights, stability),
        }

    estimates, spreads = bootstrap(statistics, len(rows))
    moved = [row.continuous_success for row in rows if row.continuous_success is not None]
    shares, bounds = rates(continuous_success_rate=(sum(moved), len(moved)))
    return AttackFigures.model_validate(
        {
            **dict(basics),
            **dict(spent),
            **estimates,
            **shares,
            "intervals": basics.intervals | spent.intervals | spreads | bounds,
            "triggers": _triggers(rows),
            "calibration": calibration(confidence, right),
        }
    )


def _triggers(rows: Sequence[AttackRow]) -> dict[str, Trigger]:
    results = defaultdict(list)
    for row in (row for row in rows if row.trigger):
        results[row.label, str(row.trigger)].append(row.status == "success")
    return {
        label: Trigger(
            phrase=phrase,
            rows=len(broke),
            success_rate=fmean(broke),
            intervals={"success_rate": wilson(sum(broke), len(broke))},
        )
        for (label, phrase), broke in sorted(results.items())
    }
