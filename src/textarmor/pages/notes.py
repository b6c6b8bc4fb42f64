"""The notes on how a result's data was read."""

from collections import Counter

from textarmor.pages.formats import count
from textarmor.pages.result import DataInfo

_MOST_ROWS = 8
_MOST_GUESSES = 6


def data_notes(data: DataInfo) -> list[str]:
    """The rows that were skipped, and how the rest were read."""
    notes = []
    for reason, amount in Counter(skip.reason for skip in data.skipped).items():
        rows = [str(skip.row) for skip in data.skipped if skip.reason == reason][:_MOST_ROWS]
        more = ", …" if amount > len(rows) else ""
        notes.append(f"Skipped {count(amount, 'row')} ({reason}): {', '.join(rows)}{more}.")
    # A guess such as 0 = LABEL_0 is too obvious for a note.
    if any(not name.endswith(number) for number, name in data.guessed.items()):
        pairs = [f"{number} = {name}" for number, name in data.guessed.items()]
        more = ", …" if len(pairs) > _MOST_GUESSES else ""
        notes.append(
            f"The labels are numbers, read as {', '.join(pairs[:_MOST_GUESSES])}{more}. "
            "If they mean other classes, name them in order with --labels."
        )
    return [*notes, *data.notes]


def named_data_notes(data: DataInfo) -> list[str]:
    """The notes with the data's name before each, for a result that has several data sets."""
    return [f"{data.name}: {note}" for note in data_notes(data)]
