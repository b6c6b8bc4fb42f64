"""Two audits of the same rows, compared row by row."""

from collections.abc import Container, Mapping, Sequence
from math import ceil, floor, log2

import numpy as np
from scipy.special import bdtr

from textarmor.commands.audit.cap_report import cap_failure
from textarmor.stats.significance import holm, paired_interval
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Change, Comparison
from textarmor.tasks.outcomes import capped_rows, row_outcomes, why_no_evidence

LEVEL = 0.05
"""The significance level of a regression."""


def compare(
    earlier: Sequence[Attempt],
    rows: Sequence[Attempt],
    model: str,
    constant: bool = False,
    *,
    by_class: bool = True,
) -> Comparison:
    """Compare two audits on the attacks that both ran.

    It is a regression if the exact sign test finds a fall in the worst case, or in any one attack
    or, with `by_class`, any one class. `constant` says whether the new model ignores its input.
    """
    shared = {row.attack for row in earlier} & {row.attack for row in rows}
    earlier = [row for row in earlier if row.attack in shared and row.attackable]
    rows = [row for row in rows if row.attack in shared and row.attackable]
    comparison = _compared(earlier, rows, model, constant, by_class)
    if doubt := _cap_doubt(earlier, rows, comparison, by_class):
        return comparison.model_copy(update={"regressed": False, "doubt": doubt})
    return comparison


def _cap_doubt(
    earlier: Sequence[Attempt], rows: Sequence[Attempt], comparison: Comparison, by_class: bool
) -> str | None:
    """Why a cap fails the comparison, unless the rows that it did not touch show a regression."""
    capped = capped_rows(rows)
    unknown = capped_rows(earlier) - {o.first.row for o in row_outcomes(rows) if o.withstood}
    if not unknown and (comparison.passed or not capped):
        return None
    finished = [row for row in rows if row.row not in capped]
    before = [row for row in earlier if row.row not in capped]
    if finished and _compared(before, finished, comparison.model, False, by_class).regressed:
        return None
    return cap_failure(len(capped | unknown))


def _compared(
    earlier: Sequence[Attempt], rows: Sequence[Attempt], model: str, constant: bool, by_class: bool
) -> Comparison:
    worst = _change_in_held(earlier, rows)
    attacks = _attack_changes(earlier, rows)
    classes = _class_changes(earlier, rows)
    if by_class:
        attacks, classes = _corrected(attacks, classes)
        parts = [*attacks.values(), *classes.values()]
    else:
        (attacks,) = _corrected(attacks)
        (classes,) = _corrected(classes)
        parts = list(attacks.values())
    regressed = any(each.p_value < LEVEL for each in (worst, *parts))

    size = len({row.row for row in rows})
    if worst.before:
        needed = _rows_needed(worst, size, LEVEL)
    else:  # only a single attack's share can fall
        most_held = max(attacks.values(), key=lambda each: each.before, default=worst)
        needed = _rows_needed(most_held, size, LEVEL / max(len(parts), 1))
    doubt = why_no_evidence(rows, constant) or _new_errors(earlier, rows)
    if needed and not doubt:
        doubt = f"there are too few rows to tell, and both audits need about {needed:,}"
    return Comparison(
        model=model,
        clean=change(_correct(earlier), _correct(rows)),
        worst_case=worst,
        attacks=attacks,
        per_class=classes,
        replayed=sum(row.replayed for row in rows),
        regressed=regressed,
        rows_needed=None if regressed else needed,
        doubt=None if regressed else doubt,
    )


def change(
    before: Mapping[int, bool], after: Mapping[int, bool], unknown: Container[int] = ()
) -> Change:
    """How the share of rows that hold has changed, given whether each held before and after.

    A row whose earlier outcome is `unknown` cannot be won, and so makes up for no loss.
    """
    old = np.array([before[row] for row in after], float)
    new = np.array(list(after.values()), float)
    lost = [row for row in after if before[row] and not after[row]]
    won = [row for row in after if after[row] and not before[row] and row not in unknown]
    return Change(
        before=old.mean(),
        after=new.mean(),
        change=new.mean() - old.mean(),
        newly_broken=lost,
        newly_held=won,
        p_value=_sign_test(len(lost), len(won)),
        intervals={"change": paired_interval(new, old)},
    )


def _attack_changes(earlier: Sequence[Attempt], rows: Sequence[Attempt]) -> dict[str, Change]:
    attacks = {}
    unfit = {
        (row.attack, row.row)
        for row in (*earlier, *rows)
        if row.status == "skipped" or not row.in_sample
    }
    compared = [row for row in rows if (row.attack, row.row) not in unfit]
    for name in dict.fromkeys(row.attack for row in compared):
        attacks[name] = _change_in_held(
            [row for row in earlier if row.attack == name],
            [row for row in compared if row.attack == name],
        )
    return attacks


def _class_changes(earlier: Sequence[Attempt], rows: Sequence[Attempt]) -> dict[str, Change]:
    classes_of = {row.row: row.classes for row in rows}
    classes = {}
    for name in sorted({name for names in classes_of.values() for name in names}):
        classes[name] = _change_in_held(
            [row for row in earlier if name in classes_of.get(row.row, ())],
            [row for row in rows if name in classes_of[row.row]],
        )
    return classes


def _corrected(*groups: Mapping[str, Change]) -> list[dict[str, Change]]:
    """The groups of changes, with Holm's correction over all of their p-values."""
    p_values = iter(holm([each.p_value for group in groups for each in group.values()]))
    return [
        {name: each.model_copy(update={"p_value": next(p_values)}) for name, each in group.items()}
        for group in groups
    ]


def _correct(rows: Sequence[Attempt]) -> dict[int, bool]:
    return {row.row: row.correct for row in rows}


def _sign_test(more: int, fewer: int) -> float:
    """The one-sided p-value of so uneven a split of fair coin tosses."""
    return float(bdtr(fewer, more + fewer, 0.5))


def _change_in_held(earlier: Sequence[Attempt], rows: Sequence[Attempt]) -> Change:
    earlier_outcomes = row_outcomes(earlier)
    before = {outcome.first.row: outcome.withstood for outcome in earlier_outcomes}
    after = {outcome.first.row: outcome.withstood for outcome in row_outcomes(rows)}
    unknown = {outcome.first.row for outcome in earlier_outcomes if outcome.unresolved}
    return change(before, after, unknown)


def _rows_needed(observed: Change, rows: int, level: float) -> int | None:
    """How many rows an audit needs for a regression to show, or None if it needs no more.

    It needs more if rows were lost, but even losing all that held would not be significant.
    """
    lost = len(observed.newly_broken)
    held = round(observed.before * rows)
    # Losing n rows and winning none has the p-value 2 ** -n.
    fewest_significant = floor(log2(1 / level)) + 1
    improved = _sign_test(len(observed.newly_held), lost) < LEVEL
    if not lost or improved or held >= fewest_significant:
        return None
    return ceil(fewest_significant * rows / held)


def _new_errors(earlier: Sequence[Attempt], rows: Sequence[Attempt]) -> str | None:
    known = {row.row for row in earlier if row.status == "error"}
    if new := {row.row for row in rows if row.status == "error"} - known:
        return f"the attacks met errors on {len(new):,} of the rows that had none before"
    return None
