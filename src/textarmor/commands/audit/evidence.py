"""Attacked texts, as an audit's page shows them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from textarmor.commands.audit.verdict import audit_headline
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit

_EXAMPLES = 30
_WORDS = 12
_CONTEXT = 160  # characters shown on each side of an edit


class Piece(NamedTuple):
    """A stretch of an attacked text. `new` is None where it is unchanged."""

    old: str
    new: str | None = None


def evidence_view(result: Audit) -> dict[str, Any]:
    successes = [row for row in result.rows if row.status == "success"]
    grade, headline = audit_headline(result)
    lost = set(result.comparison.worst_case.newly_broken if result.comparison else ())
    newly = {
        row.row: row
        for row in sorted(successes, key=lambda r: not r.within_budget)[::-1]
        if row.row in lost
    }
    return {
        "grade": grade,
        "headline": headline,
        "words": _most_edited([row for row in successes if row.within_budget]),
        "examples": {
            name: _examples([row for row in successes if row.attack == name], result.weakest_class)
            for name in result.attacks
        },
        "newly_broken": _examples([newly[row] for row in sorted(newly)], result.weakest_class),
    }


def _most_edited(successes: Sequence[Attempt]) -> list[tuple[str, int, list[str]]]:
    """Each word, the texts that were broken through it, and what it most often became."""
    rows: dict[str, set[int]] = defaultdict(set)
    became: dict[str, Counter[str]] = defaultdict(Counter)
    for row in successes:
        for edit in (edit for edit in row.edits if edit.old):
            rows[edit.old.lower()].add(row.row)
            became[edit.old.lower()][edit.new] += 1
    top = sorted(rows, key=lambda word: (-len(rows[word]), -became[word].total(), word))[:_WORDS]
    return [(w, len(rows[w]), [new for new, _ in became[w].most_common(4)]) for w in top]


def _examples(rows: Sequence[Attempt], first_class: str) -> list[tuple[Attempt, list[Piece]]]:
    """In the data's order, and from each class in turn: the choice does not flatter the attack."""
    by_class: dict[str, list[Attempt]] = {first_class: []}
    for row in rows:
        by_class.setdefault(row.stratum or first_class, []).append(row)
    mixed = filter(None, chain.from_iterable(zip_longest(*by_class.values())))
    return [(row, _pieces(row)) for row in islice(mixed, _EXAMPLES)]


def _pieces(row: Attempt) -> list[Piece]:
    def between(start: int, end: int) -> Piece:
        text = row.text[start:end]
        if len(text) <= 2 * _CONTEXT:
            return Piece(text)
        head = text[:_CONTEXT] if start else ""
        return Piece(f"{head} […] {text[-_CONTEXT:] if end < len(row.text) else ''}")

    pieces, position = [], 0
    for edit in row.edits:
        new = (
            edit.new
            if len(edit.new) <= 3 * _CONTEXT
            else f"{edit.new[:40]}[… {len(edit.new):,} characters] "
        )
        pieces += [between(position, edit.start), Piece(edit.old, new)]
        position = edit.end
    return [*pieces, between(position, len(row.text))]
