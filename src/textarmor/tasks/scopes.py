"""An audit's rows, as they would be had only some of its attacks run."""

from collections.abc import Sequence

from textarmor.tasks.attempts import Attempt


def in_sample[Row: Attempt](rows: Sequence[Row]) -> list[Row]:
    """The rows that met every attack, from which an attack's own figures come."""
    return [row for row in rows if row.in_sample]


def without_padding[Row: Attempt](rows: Sequence[Row]) -> list[Row]:
    """The rows without padding, which tests the length limit and is no realistic edit."""
    return _narrowed(rows, [row for row in rows if not row.is_padding], "only padding was tried")


def within_budget[Row: Attempt](rows: Sequence[Row]) -> list[Row]:
    """The rows of the attacks that keep to the word budget."""
    kept = [row for row in rows if row.within_budget and not row.is_padding]
    return _narrowed(rows, kept, "it has no word budget")


def _narrowed[Row: Attempt](rows: Sequence[Row], kept: Sequence[Row], reason: str) -> list[Row]:
    """The rows of the attacks among `kept`, in which only the successes among `kept` count.

    If no attack is left, every text is untested for this `reason`.
    """
    attacks = {row.attack for row in kept}
    if not attacks:
        return [row.untested(reason) if row.correct else row for row in rows]
    successes = {(row.attack, row.row) for row in kept if row.status == "success"}
    broken = {number for _, number in successes}

    def narrowed(row: Row) -> Row:
        if row.status == "success" and (row.attack, row.row) not in successes:
            return row.model_copy(update={"status": "failed"})
        if row.status == "skipped" and row.row not in broken:  # the success that spared it is gone
            return row.stopped_by_cap()
        return row

    return [narrowed(row) for row in rows if row.attack in attacks]
