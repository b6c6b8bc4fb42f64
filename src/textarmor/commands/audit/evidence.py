"""Attacked texts, as an audit's page shows them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from textarmor.commands.audit.verdict import audit_headline
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit

_EXAMPLES = 30
_WORDS = 12
_REPLACEMENTS = 4  # shown for each word
_CONTEXT = 160  # characters shown on each side of an edit


class Piece(NamedTuple):
    """A stretch of an attacked text. `new` is None where it is unchanged."""

    old: str
    new: str | None = None


def evidence_view(result: Audit) -> dict[str, object]:
    """What every audit's page shows: the headline, the most edited words, and examples."""
    successes = [row for row in result.rows if row.status == "success"]
    grade, headline = audit_headline(result)
    return {
        "grade": grade,
        "headline": headline,
        "words": _most_edited([row for row in successes if row.within_budget]),
        "examples": {
            name: _examples([row for row in successes if row.attack == name], result.weakest_class)
            for name in result.attacks
        },
        "newly_broken": _examples(_newly_broken(result, successes), result.weakest_class),
    }


def _newly_broken(result: Audit, successes: Sequence[Attempt]) -> list[Attempt]:
    """One success for each row that held in the earlier audit, within the budget if possible."""
    if not result.comparison:
        return []
    by_row: dict[int, Attempt] = {}
    for success in sorted(successes, key=lambda row: not row.within_budget):
        by_row.setdefault(success.row, success)
    lost = by_row.keys() & set(result.comparison.worst_case.newly_broken)
    return [by_row[row] for row in sorted(lost)]


def _most_edited(successes: Sequence[Attempt]) -> list[tuple[str, int, list[str]]]:
    """Each word, how many texts were broken through it, and what it most often became."""
    rows: dict[str, set[int]] = defaultdict(set)
    replacements: dict[str, Counter[str]] = defaultdict(Counter)
    for success in successes:
        for edit in success.edits:
            if word := edit.old.lower():
                rows[word].add(success.row)
                replacements[word][edit.new] += 1
    ranked = sorted(rows, key=lambda word: (-len(rows[word]), -replacements[word].total(), word))
    return [
        (word, len(rows[word]), [new for new, _ in replacements[word].most_common(_REPLACEMENTS)])
        for word in ranked[:_WORDS]
    ]


def _examples(rows: Sequence[Attempt], first_class: str) -> list[tuple[Attempt, list[Piece]]]:
    """Rows to show, from each class in turn and in the data's order, so as not to cherry-pick."""
    by_class: dict[str, list[Attempt]] = {first_class: []}
    for row in rows:
        by_class.setdefault(row.stratum or first_class, []).append(row)
    mixed = filter(None, chain.from_iterable(zip_longest(*by_class.values())))
    return [(row, _pieces(row)) for row in islice(mixed, _EXAMPLES)]


def _pieces(row: Attempt) -> list[Piece]:
    pieces = []
    position = 0
    for edit in row.edits:
        pieces.append(_unchanged(row.text, position, edit.start))
        pieces.append(Piece(edit.old, _shortened(edit.new)))
        position = edit.end
    pieces.append(_unchanged(row.text, position, len(row.text)))
    return pieces


def _unchanged(text: str, start: int, end: int) -> Piece:
    """A long stretch keeps only those of its ends that touch an edit."""
    stretch = text[start:end]
    if len(stretch) <= 2 * _CONTEXT:
        return Piece(stretch)
    head = stretch[:_CONTEXT] if start > 0 else ""
    tail = stretch[-_CONTEXT:] if end < len(text) else ""
    return Piece(f"{head} […] {tail}")


def _shortened(replacement: str) -> str:
    if len(replacement) <= 3 * _CONTEXT:
        return replacement
    return f"{replacement[:40]}[… {len(replacement):,} characters] "
