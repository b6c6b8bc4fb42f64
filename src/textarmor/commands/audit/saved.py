"""The rows that an audit saves as they finish, and whether they came from this model."""

from collections.abc import Callable, Iterable, Sequence
from itertools import batched
from typing import Any

from textarmor.attacks.runner import FinishedRow
from textarmor.attacks.victim import Victim
from textarmor.core.edits import Edit, apply
from textarmor.core.errors import Unreachable
from textarmor.core.replies import TOLERANCE, Query, Reply, spread_sample
from textarmor.jobs.journal import Journal
from textarmor.tasks.attempts import Attempt

_RECHECKED_ROWS = 64  # of an attack's successes, and as many of its other rows
_BATCH = 32
# A network's drafts in a lower precision move with their batch, and a few cross the boundary.
_DRAFT_TOLERANCE = 0.1
_DRAFT_MISSES = 0.1


def save_row(journal: Journal, finished: FinishedRow) -> None:
    queries = [[[list(e) for e in q.edits], list(q.reply), q.draft] for q in finished.queries]
    row = finished.row.model_dump()
    journal.append({"seconds": finished.seconds, "row": row, "queries": queries})


def saved_rows(journal: Journal, kind: type[Attempt]) -> list[FinishedRow]:
    found = []
    for record in journal.recover():
        queries = [
            Query(tuple(Edit(*edit) for edit in edits), Reply(*reply), draft)
            for edits, reply, draft in record["queries"]
        ]
        found.append(FinishedRow(kind(**record["row"]), queries, record["seconds"]))
    return found


def same_model(victim: Victim, saved: Sequence[FinishedRow]) -> bool:
    """Whether it answers saved attacked texts as before. Two models may differ on those alone."""
    broken = [each for each in saved if each.row.status == "success"]
    others = [each for each in saved if each.row.status != "success" and each.queries]
    sample = [*spread_sample(broken, _RECHECKED_ROWS), *spread_sample(others, _RECHECKED_ROWS)]
    asked = [(each.row.text, query) for each in sample for query in each.queries]
    exact = [(text, query) for text, query in asked if not query.draft]
    drafts = [(text, query) for text, query in asked if query.draft]
    if _misses(victim.exact, exact, TOLERANCE):
        return False
    if victim.searched.unwrap().encoder:
        return _misses(victim.draft, drafts, _DRAFT_TOLERANCE) <= _DRAFT_MISSES * len(drafts)
    return not _misses(victim.draft, drafts, TOLERANCE)


def _misses(
    ask: Callable[[Sequence[str]], Iterable[Any]],
    asked: Sequence[tuple[str, Query]],
    tolerance: float,
) -> int:
    """How many of the queries now get another reply, or an error."""
    misses = 0
    for batch in batched(asked, _BATCH, strict=False):
        try:
            answers = list(ask([apply(text, query.edits) for text, query in batch]))
        except Unreachable:
            raise
        except Exception:  # the saved model answered them all
            return len(asked)
        for (_, query), answer in zip(batch, answers, strict=True):
            misses += not query.reply.matches(answer.reply, tolerance)
    return misses
