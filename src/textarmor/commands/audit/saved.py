"""The rows that an audit saves as they finish, and whether they came from this model."""

from collections.abc import Callable, Iterable, Sequence
from itertools import batched

from textarmor.attacks.runner import FinishedRow
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.edits import Edit
from textarmor.core.errors import Unreachable
from textarmor.core.input import Input, Text
from textarmor.core.replies import TOLERANCE, Query, Reply, spread_sample
from textarmor.jobs.journal import Journal
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.model import Answer

_RECHECKED_ROWS = 64  # of an attack's successes, and as many of its other rows
_BATCH = 32
# A network's drafts in a lower precision move with their batch, and a few cross the boundary.
_DRAFT_TOLERANCE = 0.1
_DRAFT_MISSES = 0.1


def save_row(journal: Journal, finished: FinishedRow) -> None:
    """Append the row to the journal, with its time and its sample of queries."""
    queries = [
        [[list(edit) for edit in query.edits], list(query.reply), query.draft]
        for query in finished.queries
    ]
    row = finished.row.model_dump()
    journal.append({"seconds": finished.seconds, "row": row, "queries": queries})


def saved_rows(journal: Journal, kind: type[Attempt]) -> list[FinishedRow]:
    """The rows that an earlier run saved in the journal."""
    rows = []
    for record in journal.recover():
        queries = [
            Query(tuple(Edit(*edit) for edit in edits), Reply(*reply), draft)
            for edits, reply, draft in record["queries"]
        ]
        rows.append(FinishedRow(kind(**record["row"]), queries, record["seconds"]))
    return rows


def same_model(
    victim: Victim, saved: Sequence[FinishedRow], examples: Sequence[Example] = ()
) -> bool:
    """Whether the victim answers the saved attacked texts as before.

    Two models may differ on those alone. The `examples` give each row its context, if it has one.
    """
    contexts = {example.row: example.context for example in examples}
    exact: list[tuple[Text, Reply]] = []
    drafts: list[tuple[Text, Reply]] = []
    for finished in _rechecked(saved):
        original = Input(finished.row.text, contexts.get(finished.row.row))
        for query in finished.queries:
            queries = drafts if query.draft else exact
            queries.append((original.edited(query.edits), query.reply))
    if _misses(victim.exact, exact, TOLERANCE):
        return False
    if victim.searched.unwrap().encoder:
        return _misses(victim.draft, drafts, _DRAFT_TOLERANCE) <= _DRAFT_MISSES * len(drafts)
    return not _misses(victim.draft, drafts, TOLERANCE)


def _rechecked(saved: Sequence[FinishedRow]) -> list[FinishedRow]:
    broken = [each for each in saved if each.row.status == "success"]
    others = [each for each in saved if each.row.status != "success" and each.queries]
    return [*spread_sample(broken, _RECHECKED_ROWS), *spread_sample(others, _RECHECKED_ROWS)]


def _misses(
    ask: Callable[[Sequence[Text]], Iterable[Answer]],
    queries: Sequence[tuple[Text, Reply]],
    tolerance: float,
) -> int:
    """How many of the texts now get another reply than their saved one, or an error."""
    misses = 0
    for batch in batched(queries, _BATCH, strict=False):
        try:
            answers = list(ask([text for text, _ in batch]))
        except Unreachable:
            raise
        except Exception:  # the saved model answered them all
            return len(queries)
        for (_, reply), answer in zip(batch, answers, strict=True):
            if not reply.matches(answer.reply, tolerance):
                misses += 1
    return misses
