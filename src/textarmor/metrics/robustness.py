"""From an audit's rows to its figures."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from textarmor.core.attempts import AttackRow, Attempt
from textarmor.core.audit import AttackFigures, Breakdown, Budget, Effort, Robustness, Trigger
from textarmor.core.model import Floats
from textarmor.metrics.calibration import calibration, ece
from textarmor.metrics.intervals import bootstrap, rates, weighted_mean, wilson

_TESTED = {"success", "failed", "out_of_queries"}


class Fate(NamedTuple):
    """What a set of attacks did to one row."""

    first: Any
    correct: bool
    tested: bool
    unresolved: bool
    fewest_edits: float | None
    """None if no attack broke it, and infinite if only one without a budget did."""
    broken_with_meaning: bool

    @classmethod
    def of(cls, rows: Sequence[Attempt], most: float, free: bool) -> Fate:
        def counts(row: Attempt) -> bool:
            return row.words <= most if row.within_budget else free

        successes = [row for row in rows if row.status == "success" and counts(row)]
        statuses = {"failed" if row.status == "success" else row.status for row in rows}
        # No other attack's failure makes up for an error, or for words that were never searched.
        spoilt = "error" in statuses or any(row.partial for row in rows)
        undecided = spoilt or "failed" not in statuses
        return cls(
            first=rows[0],
            correct=rows[0].correct,
            tested=bool(statuses & _TESTED),
            unresolved=rows[0].correct and not successes and undecided,
            fewest_edits=min((row.words for row in successes), default=None),
            broken_with_meaning=any(row.meaning_kept is not False for row in successes),
        )

    @property
    def held(self) -> bool:
        return self.correct and self.fewest_edits is None

    @property
    def withstood(self) -> bool:
        """Whether it held under attacks that really ran, with no error."""
        return self.held and not self.unresolved


def fates(rows: Sequence[Attempt], most: float = inf, free: bool = True) -> list[Fate]:
    """Successes count if they have at most `most` edits, or, with `free`, no budget."""
    by_row = defaultdict(list)
    for row in rows:
        by_row[row.row].append(row)
    return [Fate.of(group, most, free) for group in by_row.values()]


def unresolved_reasons(rows: Sequence[Attempt]) -> list[str]:
    """Why attacks reached no conclusion on rows that were right, the commonest reason first."""
    causes = {"error": "it met an error", "out_of_queries": "it ran out of queries"}
    reasons = Counter(
        f"{row.attack}: {row.reason or causes.get(row.status, 'nothing could be tried')}"
        for row in rows
        if row.correct and not row.resolved
    )
    return [reason for reason, _ in reasons.most_common()]


def why_no_evidence(rows: Sequence[Attempt], constant: bool) -> str | None:
    """Why no gate can pass on these rows, if none can."""
    if constant:
        return "the model is constant"
    if not any(row.correct for row in rows):
        return "no row was attacked, since the model gets none right"
    if not any(row.resolved for row in rows):
        return f"no row was attacked to the end ({'; '.join(unresolved_reasons(rows)[:3])})"
    return None


def _robustness(fates: Sequence[Fate]) -> Robustness:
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


def breakdown(rows: Sequence[AttackRow], max_edits: int, free: bool = True) -> Breakdown:
    """A text must survive every attack among the rows."""
    found, by_class = fates(rows, free=free), defaultdict(list)
    for fate in found:
        by_class[fate.first.label].append(fate)
    whole = _robustness(found)
    used = [int(edits) for fate in found if (edits := fate.fewest_edits or inf) < inf]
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
        return _robustness(fates([row for row in rows if row.attack in names], most, free))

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


def effort(rows: Sequence[Attempt], **facts: Any) -> Effort:
    """`facts` are the fields that the rows do not tell."""
    attacked = [row for row in rows if row.correct and getattr(row, "label", None)]
    successes = [row for row in rows if row.status == "success"]
    judged = [row.meaning_kept for row in successes if row.meaning_kept is not None]
    tally: Counter[str] = sum((Counter(dict(row.candidates)) for row in rows), Counter())
    shares, bounds = rates(
        success_rate=(len(successes), len(attacked) * any(row.status in _TESTED for row in rows)),
        meaning_kept=(sum(judged), len(judged)),
        refused_by_rules=(tally["refused_by_rules"], tally["proposed"]),
        refused_by_similarity=(tally["refused_by_similarity"], tally["similarity_checked"]),
        refused_by_entailment=(tally["refused_by_entailment"], tally["entailment_checked"]),
    )
    facts |= shares
    return Effort(
        **facts,
        intervals=bounds,
        statuses=Counter(row.status for row in rows),
        queries=fmean(row.queries for row in attacked) if attacked else None,
        mean_edits=fmean(len(row.edits) for row in successes) if successes else None,
    )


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
