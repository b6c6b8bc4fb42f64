"""The notes on how a result's data was read."""

from collections import Counter

from textarmor.pages.formats import count
from textarmor.pages.result import DataInfo


def data_notes(data: DataInfo) -> list[str]:
    """The rows that were skipped, and how the rest were read."""
    notes = []
    for reason, amount in Counter(skip.reason for skip in data.skipped).items():
        rows = [str(skip.row) for skip in data.skipped if skip.reason == reason][:8]
        more = ", …" if amount > len(rows) else ""
        notes.append(f"Skipped {count(amount, 'row')} ({reason}): {', '.join(rows)}{more}.")
    # That 0 was read as LABEL_0 is no news.
    if any(not name.endswith(number) for number, name in data.guessed.items()):
        pairs = [f"{number} = {name}" for number, name in data.guessed.items()]
        more = ", …" if len(pairs) > 6 else ""
        notes.append(
            f"The labels are numbers, read as {', '.join(pairs[:6])}{more}. "
            "If they mean other classes, name them in order with --labels."
        )
    return [*notes, *data.notes]


def named_data_notes(data: DataInfo) -> list[str]:
    """For a result that has several data sets."""
    return [f"{data.name}: {note}" for note in data_notes(data)]
