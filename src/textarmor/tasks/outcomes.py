"""What the attacks did to each row, whatever the task."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import inf
from statistics import fmean
from typing import Any, NamedTuple

from textarmor.stats.intervals import rates
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Effort

TESTED = {"success", "failed", "out_of_queries"}


class RowOutcome(NamedTuple):
    """What a set of attacks did to one row."""

    first: Any
    correct: bool
    tested: bool
    unresolved: bool
    fewest_edits: float | None
    """None if no attack broke it, and infinite if only one without a budget did."""
    broken_with_meaning: bool

    @classmethod
    def of(cls, rows: Sequence[Attempt], most: float, free: bool) -> RowOutcome:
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
            tested=bool(statuses & TESTED),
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


def row_outcomes(rows: Sequence[Attempt], most: float = inf, free: bool = True) -> list[RowOutcome]:
    """Successes count if they have at most `most` edits, or, with `free`, no budget."""
    by_row = defaultdict(list)
    for row in rows:
        by_row[row.row].append(row)
    return [RowOutcome.of(group, most, free) for group in by_row.values()]


def effort(rows: Sequence[Attempt], **facts: Any) -> Effort:
    """`facts` are the fields that the rows do not tell."""
    attacked = [row for row in rows if row.correct and row.attackable]
    successes = [row for row in rows if row.status == "success"]
    judged = [row.meaning_kept for row in successes if row.meaning_kept is not None]
    tally: Counter[str] = sum((Counter(dict(row.candidates)) for row in rows), Counter())
    shares, bounds = rates(
        success_rate=(len(successes), len(attacked) * any(row.status in TESTED for row in rows)),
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
