"""From a classifier's attacked rows to the figures of an attack."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from textarmor.core.arrays import Floats, Masks
from textarmor.stats.intervals import Statistics, bootstrap, rates, weighted_mean, wilson
from textarmor.tasks.audit import AttackedRows
from textarmor.tasks.classification.calibration import calibration, ece
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.figures import AttackFigures, Trigger
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.robustness import Breakdown, breakdown, class_outcomes
from textarmor.tasks.scopes import in_sample


def class_breakdown(rows: Sequence[AttackRow], max_edits: int, *, free: bool = True) -> Breakdown:
    """The figures when a text must survive every attack among the rows.

    Successes that have no word budget count only if `free` is true.
    """
    outcomes = row_outcomes(rows, free=free)
    return breakdown(outcomes, class_outcomes(outcomes), max_edits)


def attack_figures(
    attack: AttackedRows[AttackRow], clean_confidence: Mapping[int, float], max_edits: int
) -> AttackFigures:
    """All the figures of one attack. `clean_confidence` is by row number."""
    rows = in_sample(attack.rows)
    accuracy = class_breakdown(rows, max_edits)
    statistics = _statistics(rows, clean_confidence, measured=accuracy.rdr is not None)
    estimates, estimate_intervals = bootstrap(statistics, len(rows))
    continuous = [row.continuous_success for row in rows if row.continuous_success is not None]
    shares, share_intervals = rates(continuous_success_rate=(sum(continuous), len(continuous)))
    intervals = accuracy.intervals | attack.effort.intervals | estimate_intervals | share_intervals
    return AttackFigures.model_validate(
        {
            **dict(accuracy),
            **dict(attack.effort),
            **estimates,
            **shares,
            "intervals": intervals,
            "triggers": _triggers(rows),
            "calibration": calibration(_confidence(rows), _right(rows)),
        }
    )


def _statistics(
    rows: Sequence[AttackRow], clean_confidence: Mapping[int, float], *, measured: bool
) -> Statistics:
    """The figures that are bootstrapped. A row's NaN leaves it out of a mean."""
    confidence = _confidence(rows)
    right = _right(rows)
    shift = np.array([clean_confidence[row.row] for row in rows]) - confidence
    succeeded = np.array([row.status == "success" for row in rows])
    similarity = np.where(succeeded, np.array([row.similarity for row in rows], float), np.nan)
    broken = np.where([measured and row.correct for row in rows], succeeded, np.nan)
    stability = np.array([row.focus_stability for row in rows], float)

    def statistics(weights: Floats) -> dict[str, Floats]:
        error = ece(weights, confidence, right)
        mean_similarity = weighted_mean(weights, similarity)
        rdr = weighted_mean(weights, broken)
        return {
            "ece": error,
            "confidence_shift": weighted_mean(weights, shift),
            "lc": mean_similarity,
            "ari": (1 - rdr) * (1 - error) * np.nan_to_num(mean_similarity, nan=1),
            "focus_stability": weighted_mean(weights, stability),
        }

    return statistics


def _confidence(rows: Sequence[AttackRow]) -> Floats:
    return np.array([row.strongest.confidence for row in rows])


def _right(rows: Sequence[AttackRow]) -> Masks:
    return np.array([row.strongest.prediction == row.label for row in rows])


def _triggers(rows: Sequence[AttackRow]) -> dict[str, Trigger]:
    """Each class's universal trigger, and how often it worked."""
    successes = defaultdict(list)
    for row in rows:
        if row.trigger:
            successes[row.label, row.trigger].append(row.status == "success")
    return {
        label: Trigger(
            phrase=phrase,
            rows=len(worked),
            success_rate=fmean(worked),
            intervals={"success_rate": wilson(sum(worked), len(worked))},
        )
        for (label, phrase), worked in sorted(successes.items())
    }
