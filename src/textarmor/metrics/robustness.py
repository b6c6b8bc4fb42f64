"""From an audit's rows to its figures."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from textarmor.core.audit import AttackFigures, AttackRow, Breakdown, Robustness
from textarmor.core.model import Floats
from textarmor.metrics.calibration import calibration, ece
from textarmor.metrics.intervals import bootstrap, rates, weighted_mean


class _Fate(NamedTuple):
    """What a set of attacks did to one row."""

    label: str
    correct: bool
    tested: bool
    unresolved: bool
    fewest_edits: int | None
    """None if no attack broke it."""
    broken_with_meaning: bool

    @classmethod
    def of(cls, rows: Sequence[AttackRow]) -> "_Fate":
        statuses = {row.status for row in rows}
        successes = [row for row in rows if row.status == "success"]
        correct = "misclassified" not in statuses
        return cls(
            label=rows[0].label,
            correct=correct,
            tested=bool(statuses & {"success", "failed", "out_of_queries"}),
            unresolved=correct
            and not successes
            and ("error" in statuses or "failed" not in statuses),
            fewest_edits=min((len(row.edits) for row in successes), default=None),
            broken_with_meaning=any(row.meaning_kept is not False for row in successes),
        )


def _robustness(fates: Sequence[_Fate]) -> Robustness:
    rows, correct = len(fates), sum(fate.correct for fate in fates)
    broken = sum(fate.fewest_edits is not None for fate in fates)
    unresolved = sum(fate.unresolved for fate in fates)
    tested = not correct or any(fate.tested for fate in fates)
    values, intervals = rates(
        clean_accuracy=(correct, rows),
        robust_accuracy=(correct - broken, rows * tested),
        robust_accuracy_lower_bound=(correct - broken - unresolved, rows),
        robust_accuracy_meaning_kept=(
            correct - sum(f.broken_with_meaning for f in fates),
            rows * tested,
        ),
        rdr=(broken, correct * tested),
    )
    counts = {"rows": rows, "correct": correct, "broken": broken, "unresolved": unresolved}
    return Robustness.model_validate({**counts, **values, "intervals": intervals})


def breakdown(rows: Sequence[AttackRow], max_edits: int) -> Breakdown:
    """A text must survive every attack among the rows."""
    by_row, by_class = defaultdict(list), defaultdict(list)
    for row in rows:
        by_row[row.row].append(row)
    fates = [_Fate.of(group) for group in by_row.values()]
    for fate in fates:
        by_class[fate.label].append(fate)
    whole = _robustness(fates)
    used = [fate.fewest_edits for fate in fates if fate.fewest_edits is not None]
    most = min(max_edits, max([10, *used]))
    broken = np.bincount(np.array(used, dtype=int), minlength=most + 1).cumsum()[: most + 1]
    return Breakdown(
        **dict(whole),
        per_class={label: _robustness(group) for label, group in sorted(by_class.items())},
        accuracy_by_edits=((whole.correct - broken) / whole.rows).tolist(),
    )


def attack_figures(
    rows: Sequence[AttackRow],
    clean_confidence: Mapping[int, float],
    *,
    max_edits: int,
    min_similarity: float,
    seconds: float,
) -> AttackFigures:
    basics = breakdown(rows, max_edits)
    attacked = [row for row in rows if row.status != "misclassified"]
    successes = [row for row in rows if row.status == "success"]
    judged = [row.meaning_kept for row in successes if row.meaning_kept is not None]

    confidence = np.array([row.strongest.confidence for row in rows])
    right = np.array([row.strongest.prediction == row.label for row in rows])
    shift = np.array([clean_confidence[row.row] for row in rows]) - confidence
    similarity = np.array([r.similarity if r.status == "success" else None for r in rows], float)
    broke = np.array(
        [None if r.status == "misclassified" else r.status == "success" for r in rows], float
    )

    def statistics(weights: Floats) -> dict[str, Floats]:
        error, lc = ece(weights, confidence, right), weighted_mean(weights, similarity)
        rdr = weighted_mean(weights, broke) + (np.nan if basics.rdr is None else 0)
        return {
            "ece": error,
            "confidence_shift": weighted_mean(weights, shift),
            "lc": lc,
            "ari": (1 - rdr) * (1 - error) * np.nan_to_num(lc, nan=1),
        }

    estimates, spreads = bootstrap(statistics, len(rows))
    tally: Counter[str] = sum((Counter(dict(row.candidates)) for row in rows), Counter())
    shares, bounds = rates(
        success_rate=(basics.broken, basics.correct * (basics.rdr is not None)),
        meaning_kept=(sum(judged), len(judged)),
        refused_by_rules=(tally["refused_by_rules"], tally["proposed"]),
        refused_by_similarity=(tally["refused_by_similarity"], tally["similarity_checked"]),
    )
    return AttackFigures.model_validate(
        {
            **dict(basics),
            **estimates,
            **shares,
            "intervals": basics.intervals | spreads | bounds,
            "statuses": Counter(row.status for row in rows),
            "queries": fmean(row.queries for row in attacked) if attacked else None,
            "seconds": seconds,
            "min_similarity": min_similarity,
            "mean_edits": fmean(len(row.edits) for row in successes) if successes else None,
            "calibration": calibration(confidence, right),
        }
    )
