"""Attacked texts, as an audit's page shows them."""

import re
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from textarmor.commands.audit.findings import findings_of, length_limit_sentence
from textarmor.commands.audit.gates import audit_gates
from textarmor.commands.audit.glossary import ATTACK_MEANINGS
from textarmor.commands.audit.verdict import audit_headline
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit
from textarmor.tasks.findings import ShownSuccess

_EXAMPLES = 30
_CONTEXT = 160  # characters shown on each side of an edit
_PART_OF_LAST_WORD = re.compile(r" \S{0,20}$")
_PART_OF_FIRST_WORD = re.compile(r"^\S{0,20} ")


class Piece(NamedTuple):
    """A stretch of an attacked text. `new` is None where it is unchanged."""

    old: str
    new: str | None = None


def evidence_view(result: Audit) -> dict[str, object]:
    """What every audit's page shows: the headline, the findings, and more examples."""
    successes = [row for row in result.rows if row.status == "success"]
    grade, headline = audit_headline(result)
    findings = result.findings or findings_of(result)
    by_key = {(row.attack, row.row): row for row in successes}
    leading = [by_key[shown.attack, shown.row] for shown in findings.examples]
    limit = findings.length_limit
    return {
        "grade": grade,
        "headline": headline,
        "findings": findings,
        "leading": [(row, pieces(row)) for row in leading],
        "length_limit": length_limit_sentence(limit) if limit else None,
        "gates": audit_gates(result),
        "meanings": ATTACK_MEANINGS,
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


def _examples(rows: Sequence[Attempt], first_class: str) -> list[tuple[Attempt, list[Piece]]]:
    """Rows to show, from each class in turn and in the data's order, so as not to cherry-pick."""
    by_class: dict[str, list[Attempt]] = {first_class: []}
    for row in rows:
        by_class.setdefault(row.stratum or first_class, []).append(row)
    mixed = filter(None, chain.from_iterable(zip_longest(*by_class.values())))
    return [(row, pieces(row)) for row in islice(mixed, _EXAMPLES)]


def pieces(row: Attempt | ShownSuccess, context: int = _CONTEXT) -> list[Piece]:
    """The text and its edits, with about `context` characters on each side of an edit."""
    stretches = []
    position = 0
    for edit in row.edits:
        stretches.append(_unchanged(row.text, position, edit.start, context))
        stretches.append(Piece(edit.old, _shortened(edit.new)))
        position = edit.end
    stretches.append(_unchanged(row.text, position, len(row.text), context))
    return stretches


def _unchanged(text: str, start: int, end: int, context: int) -> Piece:
    """A long stretch keeps only those of its ends that touch an edit."""
    stretch = text[start:end]
    if len(stretch) <= 2 * context:
        return Piece(stretch)
    head = _PART_OF_LAST_WORD.sub("", stretch[:context]) if start > 0 else ""
    tail = _PART_OF_FIRST_WORD.sub("", stretch[-context:]) if end < len(text) else ""
    return Piece(f"{head} […] {tail}")


def _shortened(replacement: str) -> str:
    if len(replacement) <= 3 * _CONTEXT:
        return replacement
    return f"{replacement[:40]}[… {len(replacement):,} characters] "
