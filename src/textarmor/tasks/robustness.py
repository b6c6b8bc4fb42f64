"""Accuracy under attack, for the tasks in which a whole text is either right or wrong."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from math import inf
from statistics import fmean

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.stats.intervals import rates
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Effort
from textarmor.tasks.outcomes import RowOutcome, by_row, row_outcomes
from textarmor.tasks.scopes import in_sample

_SHORTEST_CURVE = 10  # edits; a larger budget is drawn only as far as it was used


class Robustness(Figures):
    """How a set of attacked rows ended. Where none of them could be tested, rates are None."""

    rows: int
    """The rows in the set."""
    correct: int
    """Those that were right before any attack."""
    broken: int
    """Those on which an attack succeeded."""
    unresolved: int
    """Those that were right, and on which the attacks reached no conclusion."""
    clean_accuracy: float
    """The share that were right before any attack."""
    robust_accuracy: float | None
    """The share that were right and were not broken."""
    robust_accuracy_lower_bound: float
    """The same, with unresolved rows counted as broken."""
    robust_accuracy_meaning_kept: float | None
    """The same, without the successes that the meaning judge rejects."""
    rdr: float | None
    """The robustness degradation rate: the share of the right rows that were broken."""


class Breakdown(Robustness):
    """The same figures for all rows, for each class and for each number of edits."""

    per_class: dict[str, Robustness] = Field(repr=False)
    """The figures of each class's rows."""
    accuracy_by_edits: list[float] = Field(repr=False)
    """Accuracy after the successes of at most 0, 1, 2, ... edits."""


class AttackBreakdown(Breakdown, Effort):
    """What one attack did to accuracy, and what it spent."""


class Budget(Record):
    """The figures that count only successes of at most so many edits, or of no budget at all."""

    attacks: dict[str, Robustness]
    """The figures of each attack."""
    families: dict[str, Robustness]
    """The figures of each family of attacks, such as the character attacks together."""
    worst_case: Robustness
    """The figures of all attacks together, from the successes within the budget alone."""


def robustness[Row: Attempt](outcomes: Sequence[RowOutcome[Row]]) -> Robustness:
    """The counts and rates of these outcomes."""
    rows = len(outcomes)
    correct = sum(outcome.correct for outcome in outcomes)
    broken = sum(outcome.broken for outcome in outcomes)
    broken_with_meaning = sum(outcome.broken_with_meaning for outcome in outcomes)
    unresolved = sum(outcome.unresolved for outcome in outcomes)
    measured = not correct or any(outcome.tested for outcome in outcomes)
    measured_rows = rows if measured else 0
    shares, intervals = rates(
        clean_accuracy=(correct, rows),
        robust_accuracy=(correct - broken, measured_rows),
        robust_accuracy_lower_bound=(correct - broken - unresolved, rows),
        robust_accuracy_meaning_kept=(correct - broken_with_meaning, measured_rows),
        rdr=(broken, correct if measured else 0),
    )
    counts = {"rows": rows, "correct": correct, "broken": broken, "unresolved": unresolved}
    return Robustness.model_validate({**counts, **shares, "intervals": intervals})


def breakdown[Row: Attempt](
    outcomes: Sequence[RowOutcome[Row]],
    by_class: Mapping[str, Sequence[RowOutcome[Row]]],
    max_edits: int,
) -> Breakdown:
    """The figures of all the outcomes, and of those of each class."""
    overall = robustness(outcomes)
    sizes = [outcome.fewest_edits or inf for outcome in outcomes]
    largest = max((int(size) for size in sizes if size < inf), default=0)
    budgets = range(min(max_edits, max(_SHORTEST_CURVE, largest)) + 1)
    broken = [sum(size <= budget for size in sizes) for budget in budgets]
    return Breakdown(
        **dict(overall),
        per_class={name: robustness(by_class[name]) for name in sorted(by_class)},
        accuracy_by_edits=[(overall.correct - lost) / overall.rows for lost in broken],
    )


def class_outcomes[Row: Attempt](
    outcomes: Sequence[RowOutcome[Row]],
) -> dict[str, list[RowOutcome[Row]]]:
    """The outcomes of each class. A row with several labels is counted under each."""
    by_class = defaultdict(list)
    for outcome in outcomes:
        for name in outcome.first.classes:
            by_class[name].append(outcome)
    return dict(sorted(by_class.items()))


def weakest_class(figures: Breakdown) -> str:
    """The class that keeps least accuracy, with unresolved rows counted as broken.

    Of several, it is the one with most rows.
    """
    classes = figures.per_class
    return min(
        classes, key=lambda name: (classes[name].robust_accuracy_lower_bound, -classes[name].rows)
    )


def by_budget(
    rows: Sequence[Attempt], budgets: Sequence[int], families: Mapping[str, Sequence[str]]
) -> dict[int, Budget]:
    """The figures at each budget. `families` has the names of each family's attacks."""

    def figures(attacks: Container[str], budget: int) -> Robustness:
        chosen = [row for row in in_sample(rows) if row.attack in attacks]
        return robustness(row_outcomes(chosen, budget))

    # Skipping an attack that has no budget leaves no row unresolved within one.
    needed = [row for row in rows if row.within_budget or row.status != "skipped"]
    ran = list(dict.fromkeys(row.attack for row in rows))
    present = {family: names for family, names in families.items() if set(names) & set(ran)}
    return {
        budget: Budget(
            attacks={name: figures([name], budget) for name in ran},
            families={family: figures(names, budget) for family, names in present.items()},
            worst_case=robustness(row_outcomes(needed, budget, free=False)),
        )
        for budget in budgets
    }


def guard_outcomes(rows: Sequence[Attempt]) -> dict[str, float]:
    """The shares of rows that end right, in review and wrongly accepted. Each is at its worst."""
    endings = [_worst_ending(attempts) for attempts in by_row(rows)]
    names = ("right", "in_review", "wrongly_accepted")
    return {name: fmean(ending == name for ending in endings) for name in names}


def _worst_ending(attempts: Sequence[Attempt]) -> str:
    if any(attempt.status in ("success", "misclassified") for attempt in attempts):
        return "wrongly_accepted"
    if any(attempt.reviewed for attempt in attempts):
        return "in_review"
    return "right"
