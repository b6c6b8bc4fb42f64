"""What the attacks did to each row, whatever the task."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import inf
from statistics import fmean
from typing import NamedTuple

from textarmor.stats.intervals import rates
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Effort
from textarmor.tasks.scopes import in_sample

TESTED = {"success", "failed", "out_of_queries", "skipped"}
"""The statuses of an attack that put edited texts to the model."""


class RowOutcome[Row: Attempt = Attempt](NamedTuple):
    """What a set of attacks did to one row of the data."""

    first: Row
    """The first attack's evidence, which tells the row's number, text and label."""
    correct: bool
    tested: bool
    unresolved: bool
    """Whether it was right, and was neither broken nor attacked to the end."""
    fewest_edits: float | None
    """The fewest words that a success changed: None without one, infinite if none had a budget."""
    broken_with_meaning: bool
    """Whether it has a success that the meaning judge does not reject."""

    @property
    def broken(self) -> bool:
        """Whether some attack succeeded."""
        return self.fewest_edits is not None

    @property
    def held(self) -> bool:
        """Whether it was right, and no attack succeeded."""
        return self.correct and not self.broken

    @property
    def withstood(self) -> bool:
        """Whether it held under attacks that really ran, with no error."""
        return self.held and not self.unresolved


def by_row[Row: Attempt](attempts: Sequence[Row]) -> list[list[Row]]:
    """The attempts on each row of the data."""
    groups = defaultdict(list)
    for attempt in attempts:
        groups[attempt.row].append(attempt)
    return list(groups.values())


def row_outcomes[Row: Attempt](
    rows: Sequence[Row], most: float = inf, free: bool = True
) -> list[RowOutcome[Row]]:
    """The outcome of each row.

    A success counts if it changes at most `most` words. One that has no word budget, such as a
    paraphrase, counts if `free` is true.
    """
    outcomes = [_outcome(attempts, most, free) for attempts in by_row(rows)]
    if _saw_only_survivors(rows):  # its rates would pass the easiest rows off as held
        return [outcome._replace(tested=False) for outcome in outcomes]
    return outcomes


def _saw_only_survivors(rows: Sequence[Attempt]) -> bool:
    """Whether these are one attack's rows, and others broke some of them before it started."""
    is_one_attack = len({row.attack for row in rows}) == 1
    return is_one_attack and any(row.status == "skipped" and not row.started for row in rows)


def _is_tested(attempt: Attempt) -> bool:
    return attempt.status in TESTED and attempt.started


def _is_incomplete(attempt: Attempt) -> bool:
    """Whether it met an error or left some search undone, which no other attack makes up for."""
    return attempt.status in ("error", "skipped") or attempt.partial or attempt.capped


def capped_rows(rows: Sequence[Attempt]) -> set[int]:
    """The rows that no attack broke, and on which the cap left one untried or unfinished."""
    broken = {row.row for row in rows if row.status == "success"}
    return {row.row for row in rows if row.capped} - broken


def _outcome[Row: Attempt](attempts: Sequence[Row], most: float, free: bool) -> RowOutcome[Row]:
    def counts(attempt: Attempt) -> bool:
        return attempt.words <= most if attempt.within_budget else free

    first = attempts[0]
    successes = [attempt for attempt in attempts if attempt.status == "success" and counts(attempt)]
    incomplete = any(map(_is_incomplete, attempts))
    undecided = incomplete or not any(attempt.resolved for attempt in attempts)
    return RowOutcome(
        first=first,
        correct=first.correct,
        tested=any(map(_is_tested, attempts)),
        unresolved=first.correct and not successes and undecided,
        fewest_edits=min((success.words for success in successes), default=None),
        broken_with_meaning=any(success.meaning_kept is not False for success in successes),
    )


def effort(
    rows: Sequence[Attempt], *, seconds: float, min_similarity: float, counted: bool
) -> Effort:
    """What one attack spent on its rows. The keywords are the fields that rows do not tell."""
    statuses: Counter[str] = Counter(row.status for row in rows)
    rows = in_sample(rows)
    attacked = [row for row in rows if row.correct and row.attackable and row.started]
    successes = [row for row in rows if row.status == "success"]
    judged = [row.meaning_kept for row in successes if row.meaning_kept is not None]
    tested = any(map(_is_tested, rows))
    totals: Counter[str] = Counter()
    for row in rows:
        totals.update(dict(row.candidates))
    shares, intervals = rates(
        success_rate=(len(successes), len(attacked) if tested else 0),
        meaning_kept=(sum(judged), len(judged)),
        refused_by_rules=(totals["refused_by_rules"], totals["proposed"]),
        refused_by_similarity=(totals["refused_by_similarity"], totals["similarity_checked"]),
        refused_by_entailment=(totals["refused_by_entailment"], totals["entailment_checked"]),
    )
    return Effort(
        **shares,
        intervals=intervals,
        statuses=statuses,
        queries=fmean(row.queries for row in attacked) if attacked else None,
        mean_edits=fmean(len(row.edits) for row in successes) if successes else None,
        seconds=seconds,
        min_similarity=min_similarity,
        counted=counted,
    )


def why_no_evidence(rows: Sequence[Attempt], constant: bool) -> str | None:
    """Why no gate can pass on these rows, if none can."""
    if constant:
        return "the model gave the same answer to every text"
    if not any(row.correct for row in rows):
        return "no row was attacked, since the model gets none right"
    if not any(row.resolved for row in rows):
        return f"no row was attacked to the end ({'; '.join(unresolved_reasons(rows)[:3])})"
    return None


def unresolved_reasons(rows: Sequence[Attempt]) -> list[str]:
    """Why attacks reached no conclusion on rows that were right, the commonest reason first."""
    causes = {"error": "it met an error", "out_of_queries": "it ran out of queries"}
    reasons = Counter(
        f"{row.attack}: {row.reason or causes.get(row.status, 'nothing could be tried')}"
        for row in rows
        if row.correct and not row.resolved
    )
    return [reason for reason, _ in reasons.most_common()]
