"""The few figures by which versions of a model are compared.

RDR is the share of a model's right answers that attacks turn wrong.
"""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Literal

import numpy as np

from textarmor.commands.harden.result import ClassEndings, Ending, PairedTest, Scorecard
from textarmor.stats.intervals import rates, wilson
from textarmor.stats.significance import paired_interval
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit
from textarmor.tasks.hardening.hardening import Hardening, hardening_of
from textarmor.tasks.outcomes import by_row, row_outcomes
from textarmor.tasks.prediction import Prediction
from textarmor.tasks.table import task_of

type _Figure = Literal["worst_rdr", "mean_rdr"]

_FIGURES: tuple[_Figure, ...] = ("worst_rdr", "mean_rdr")  # in the order of `Scorecard.broken`
_PAIRS = (("standard", "guarded"), ("threshold", "guarded"), ("standard", "hardened"))


def clean_scorecard(prediction: Prediction) -> Scorecard:
    """A version's figures before any attack."""
    verdicts = hardening_of(task_of(prediction)).verdicts(prediction)
    if verdicts[0] is None:
        return Scorecard(accuracy=prediction.score, intervals={})
    reviewed = verdicts.count("review")
    return Scorecard(
        accuracy=prediction.score,
        review_rate=reviewed / len(verdicts),
        intervals={"review_rate": wilson(reviewed, len(verdicts))},
    )


def attacked_scorecard(
    clean: Scorecard, audit: Audit, families: Mapping[str, Sequence[str]]
) -> Scorecard:
    """The clean figures with those of the audit. `families` maps each family to its attacks."""
    hardening = hardening_of(task_of(audit))
    figures = hardening.attacked_figures(audit)
    counted = [row for row in audit.rows if audit.attacks[row.attack].counted]
    ends = endings(counted, hardening)
    protected = audit.settings.from_class
    classes = figures.classes if protected is None else [protected]
    budgeted = [row for row in counted if row.within_budget]
    by_attack = {name: [row for row in counted if row.attack == name] for name in audit.attacks}
    right = sum(ending.end == "right" for ending in ends.values())
    right_interval = {"right_without_review": wilson(right, len(ends))}
    return Scorecard(
        accuracy=clean.accuracy,
        review_rate=clean.review_rate,
        right_without_review=right / len(ends),
        per_class={label: _class_endings(ends, label) for label in classes},
        per_attack={
            name: shares_of(endings(rows, hardening).values())
            for name, rows in by_attack.items()
            if rows
        },
        endings=ends,
        budget_endings=endings(budgeted, hardening) if len(budgeted) < len(counted) else {},
        robust_accuracy=figures.robust_accuracy,
        worst_rdr=figures.worst_rdr,
        mean_rdr=figures.mean_rdr,
        attacks=figures.attacks,
        families=figures.families,
        measures=figures.measures,
        outcomes=figures.outcomes,
        broken=_broken_rows(counted, families, audit.settings.budgets),
        intervals=clean.intervals | right_interval | figures.intervals,
    )


def _broken_rows(
    attempts: Sequence[Attempt], families: Mapping[str, Sequence[str]], budgets: Sequence[int]
) -> dict[int, tuple[bool, float]]:
    """For each row that the model got right, whether it broke and how widely.

    The second value is the share of the pairs of attack family and budget under which it broke.
    """
    conditions = []
    for attacks in families.values():
        if family_attempts := [attempt for attempt in attempts if attempt.attack in attacks]:
            for budget in budgets:
                outcomes = row_outcomes(family_attempts, budget)
                conditions.append({each.first.row: not each.withstood for each in outcomes})
    broken = {}
    for outcome in row_outcomes(attempts):
        if outcome.correct:
            row = outcome.first.row
            share = fmean(condition[row] for condition in conditions) if conditions else 0.0
            broken[row] = (not outcome.withstood, share)
    return broken


def endings(attempts: Sequence[Attempt], hardening: Hardening) -> dict[int, Ending]:
    """How each row ends at its worst."""
    return {of_row[0].row: _ending(of_row, hardening) for of_row in by_row(attempts)}


def _ending(attempts: Sequence[Attempt], hardening: Hardening) -> Ending:
    (outcome,) = row_outcomes(attempts)
    label = outcome.first.stratum or outcome.first.classes or None
    if outcome.broken:
        return Ending(label=label, end="wrongly_accepted")
    if any(attempt.reviewed for attempt in attempts):
        return Ending(label=label, end="in_review")
    if outcome.unresolved:
        return Ending(label=label, end="unresolved")
    if not outcome.correct or any(map(hardening.is_partly_wrong, attempts)):
        return Ending(label=label, end="wrongly_accepted")
    return Ending(label=label, end="right")


def _class_endings(all_endings: Mapping[int, Ending], label: str) -> ClassEndings:
    return shares_of([ending for ending in all_endings.values() if ending.has_class(label)])


def shares_of(row_endings: Collection[Ending]) -> ClassEndings:
    """The shares of these rows that end in each way."""
    ends = [ending.end for ending in row_endings]
    shares, intervals = rates(
        right=(ends.count("right"), len(ends)),
        in_review=(ends.count("in_review"), len(ends)),
        wrongly_accepted=(ends.count("wrongly_accepted"), len(ends)),
    )
    return ClassEndings(rows=len(ends), **shares, intervals=intervals)


def paired_tests(versions: Mapping[str, Scorecard]) -> list[PairedTest]:
    """The change in each RDR from each baseline to the versions with the defense."""
    tests = []
    for before, after in _PAIRS:
        if before not in versions or after not in versions:
            continue
        rows = sorted(versions[before].broken.keys() & versions[after].broken.keys())
        for figure in _FIGURES:
            if rows and getattr(versions[after], figure) is not None:
                tests.append(_paired_test(versions, before, after, figure, rows))
    return tests


def _paired_test(
    versions: Mapping[str, Scorecard], before: str, after: str, figure: _Figure, rows: list[int]
) -> PairedTest:
    column = _FIGURES.index(figure)
    old = np.array([versions[before].broken[row][column] for row in rows], float)
    new = np.array([versions[after].broken[row][column] for row in rows], float)
    return PairedTest(
        figure=figure,
        before=before,
        after=after,
        rows=len(rows),
        change=(new - old).mean(),
        interval=paired_interval(new, old),
    )
