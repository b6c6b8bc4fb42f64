"""What the cap, `--max-total-queries`, left untried, in plain words."""

from collections import Counter

from textarmor.pages.formats import count
from textarmor.tasks.attempts import CUT_SHORT, UNTRIED
from textarmor.tasks.audit import Audit
from textarmor.tasks.outcomes import capped_rows


def cap_failure(rows: int) -> str:
    """Why a gate failed that might have passed with more queries."""
    return (
        f"the cap failed the gate: --max-total-queries left attacks untried on "
        f"{count(rows, 'unbroken row')}, and such rows count as broken"
    )


def cap_verdict(result: Audit) -> list[str]:
    """The verdict's sentence on the cap, if there is one."""
    if not result.spending:
        return []
    spent = (
        f"The audit sent {result.spending.spent:,} of its cap of {result.spending.cap:,} queries"
    )
    if capped := capped_rows(result.counted_rows):
        rows = count(len(capped), "unbroken row")
        return [f"{spent}. The cap left attacks untried on {rows}, so more may be breakable."]
    return [f"{spent}, and the cap left no attack untried on an unbroken row."]


def cap_notes(result: Audit) -> list[str]:
    """For each attack, the rows that the cap kept it from, and those that it was spared."""
    notes = []
    for reason, verb in ((UNTRIED, "left untried"), (CUT_SHORT, "cut short")):
        if attacks := Counter(row.attack for row in result.rows if row.reason == reason):
            notes.append(f"The cap {verb}: {_listed(attacks)}.")
    skipped = Counter(row.attack for row in result.rows if row.status == "skipped")
    if skipped and result.spending:
        notes.append(
            f"A broken row got no more queries, which skipped {_listed(skipped)}. So the attacks' "
            "own figures cannot be compared, and one that met only the surviving rows has no "
            "robust accuracy. A success may have more edits than it needs."
        )
    return notes


def _listed(rows_by_attack: Counter[str]) -> str:
    return ", ".join(f"{name} on {count(rows, 'row')}" for name, rows in rows_by_attack.items())
