"""Two audits of the same rows, compared row by row."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import bdtr

from textarmor.core.attempts import AttackRow, Attempt
from textarmor.core.audit import Change, Comparison
from textarmor.metrics.robustness import fates
from textarmor.metrics.significance import holm, paired_interval

LEVEL = 0.05


def compare(earlier: Sequence[Attempt], rows: Sequence[Attempt], model: str) -> Comparison:
    """On the attacks that both ran. It is a regression if the worst case clearly fell, or any one
    attack's or class's share did."""
    shared = {row.attack for row in earlier} & {row.attack for row in rows}
    earlier, rows = ([row for row in side if row.attack in shared] for side in (earlier, rows))
    label = {row.row: row.label for row in rows if isinstance(row, AttackRow)}

    def held(attack: str | None = None, of_class: str | None = None) -> Change:
        def chosen(row: Attempt) -> bool:
            return attack in (None, row.attack) and of_class in (None, label.get(row.row))

        sides = (fates([row for row in side if chosen(row)]) for side in (earlier, rows))
        return change(*({fate.first.row: fate.held for fate in side} for side in sides))

    attacks = {name: held(attack=name) for name in dict.fromkeys(row.attack for row in rows)}
    classes = {name: held(of_class=name) for name in sorted(set(label.values()))}
    corrected = iter(holm([part.p_value for part in (*attacks.values(), *classes.values())]))
    for parts in (attacks, classes):
        parts |= {
            n: part.model_copy(update={"p_value": next(corrected)}) for n, part in parts.items()
        }
    worst = held()
    return Comparison(
        model=model,
        clean=change(*({row.row: row.correct for row in side} for side in (earlier, rows))),
        worst_case=worst,
        attacks=attacks,
        per_class=classes,
        replayed=sum(row.replayed for row in rows),
        regressed=worst.intervals["change"][1] < 0
        or any(part.p_value < LEVEL for part in (*attacks.values(), *classes.values())),
    )


def change(before: Mapping[int, bool], after: Mapping[int, bool]) -> Change:
    old, new = (np.array([side[row] for row in after], float) for side in (before, after))
    lost = [row for row in after if before[row] and not after[row]]
    won = [row for row in after if after[row] and not before[row]]
    return Change(
        before=old.mean(),
        after=new.mean(),
        change=new.mean() - old.mean(),
        newly_broken=lost,
        newly_held=won,
        p_value=bdtr(len(won), len(won) + len(lost), 0.5),
        intervals={"change": paired_interval(new, old)},
    )
