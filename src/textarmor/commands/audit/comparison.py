"""Two audits of the same rows, compared row by row."""

from collections.abc import Container, Mapping, Sequence
from math import ceil, floor, log2

import numpy as np
from scipy.special import bdtr

from textarmor.stats.significance import holm, paired_interval
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Change, Comparison
from textarmor.tasks.outcomes import row_outcomes, why_no_evidence

LEVEL = 0.05


def compare(
    earlier: Sequence[Attempt], rows: Sequence[Attempt], model: str, constant: bool = False
) -> Comparison:
    """Compare two audits on the attacks that both ran.

    It is a regression if the exact sign test finds a fall in the worst case, or in any one attack
    or class. `constant` says whether the new model ignores its input.
    """
    shared = {row.attack for row in earlier} & {row.attack for row in rows}
    earlier = [row for row in earlier if row.attack in shared]
    rows = [row for row in rows if row.attack in shared]
    label = {row.row: row.stratum for row in rows if row.stratum is not None}

    def held(attack: str | None = None, of_class: str | None = None) -> Change:
        def chosen(row: Attempt) -> bool:
            return attack in (None, row.attack) and of_class in (None, label.get(row.row))

        return _change_in_held(list(filter(chosen, earlier)), list(filter(chosen, rows)))

    attacks = {name: held(attack=name) for name in dict.fromkeys(row.attack for row in rows)}
    classes = {name: held(of_class=name) for name in sorted(set(label.values()))}
    corrected = iter(holm([part.p_value for part in (*attacks.values(), *classes.values())]))
    for parts in (attacks, classes):
        parts |= {
            n: part.model_copy(update={"p_value": next(corrected)}) for n, part in parts.items()
        }
    worst = held()
    regressed = any(part.p_value < LEVEL for part in (worst, *attacks.values(), *classes.values()))

    size = len({row.row for row in rows})
    if worst.before:
        needed = _rows_needed(worst, size, LEVEL)
    else:  # only a single attack's share can fall
        best = max(attacks.values(), key=lambda part: part.before)
        needed = _rows_needed(best, size, LEVEL / (len(attacks) + len(classes)))
    doubt = why_no_evidence(rows, constant) or _new_errors(earlier, rows)
    if needed and not doubt:
        doubt = f"there are too few rows to tell, and both audits need about {needed:,}"
    return Comparison(
        model=model,
        clean=change(*({row.row: row.correct for row in side} for side in (earlier, rows))),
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
    """A row whose earlier outcome is `unknown` cannot be won, and so makes up for no loss."""
    old, new = (np.array([side[row] for row in after], float) for side in (before, after))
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


def _sign_test(more: int, fewer: int) -> float:
    """The one-sided p-value of so uneven a split of fair coin tosses."""
    return float(bdtr(fewer, more + fewer, 0.5))


def _change_in_held(earlier: Sequence[Attempt], rows: Sequence[Attempt]) -> Change:
    old = row_outcomes(earlier)
    before = {outcome.first.row: outcome.withstood for outcome in old}
    after = {outcome.first.row: outcome.withstood for outcome in row_outcomes(rows)}
    return change(
        before, after, unknown={outcome.first.row for outcome in old if outcome.unresolved}
    )


def _rows_needed(found: Change, rows: int, level: float) -> int | None:
    """If rows were lost, but losing all that held would not be significant: how many it takes."""
    lost = len(found.newly_broken)
    held = round(found.before * rows)
    fewest = floor(log2(1 / level)) + 1
    improved = _sign_test(len(found.newly_held), lost) < LEVEL
    if not lost or improved or held >= fewest:
        return None
    return ceil(fewest * rows / held)


def _new_errors(earlier: Sequence[Attempt], rows: Sequence[Attempt]) -> str | None:
    known = {row.row for row in earlier if row.status == "error"}
    if new := {row.row for row in rows if row.status == "error"} - known:
        return f"the attacks met errors on {len(new):,} of the rows that had none before"
    return None
