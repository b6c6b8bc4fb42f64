"""From a corrector's readings of single texts to those of a model's inputs, which may be pairs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Text, fields_of

type EditFilter = Callable[[str, Candidate], Candidate]
"""Those of a text's edits that may be made."""


class FieldReading(Protocol):
    """What the writer of one text may have meant."""

    @property
    def edits(self) -> Candidate:
        """The corrections."""

    @property
    def probability(self) -> float:
        """How likely they are."""

    @property
    def complete(self) -> bool:
        """False if the text was too damaged to be corrected to its end."""


class Reader(Protocol):
    """A corrector."""

    def read(self, texts: Sequence[str]) -> Sequence[Sequence[FieldReading]]:
        """Each text's readings, the likeliest first."""


class InputReading(NamedTuple):
    """What the writer of an input may have meant."""

    text: Text
    """The corrected input."""
    edits: Candidate
    """The corrections, if the input is a single text."""
    odds: float
    """Its probability over that of the likeliest reading."""
    changed: bool
    complete: bool = True


def read_inputs(
    texts: Sequence[Text],
    corrector: Reader,
    least_odds: float,
    usable: EditFilter,
) -> list[list[InputReading]]:
    """Each input's likeliest reading, and then the others whose odds are above `least_odds`."""
    fields = list(dict.fromkeys(field for text in texts for field in fields_of(text)))
    by_field = {
        field: _of_field(field, readings, least_odds, usable)
        for field, readings in zip(fields, corrector.read(fields), strict=True)
    }
    return [
        by_field[text] if isinstance(text, str) else _of_pair(text, [by_field[f] for f in text])
        for text in texts
    ]


def _of_field(
    field: str, readings: Sequence[FieldReading], least_odds: float, usable: EditFilter
) -> list[InputReading]:
    """Odds are relative, since many doubtful words make every single reading improbable."""
    distinct: dict[str, InputReading] = {}
    for reading in readings:
        odds = reading.probability / (readings[0].probability or 1)
        if distinct and odds <= least_odds:
            break
        edits = usable(field, reading.edits)
        read = apply(field, edits)
        distinct.setdefault(read, InputReading(read, edits, odds, read != field, reading.complete))
    return list(distinct.values())


def _of_pair(pair: Text, by_field: Sequence[Sequence[InputReading]]) -> list[InputReading]:
    """Each other reading of a field stands beside the likeliest one of the other field."""
    likeliest = tuple(str(readings[0].text) for readings in by_field)
    odds_of = {likeliest: 1.0}
    for i, readings in enumerate(by_field):
        for other in readings[1:]:
            odds_of[*likeliest[:i], str(other.text), *likeliest[i + 1 :]] = other.odds
    complete = all(readings[0].complete for readings in by_field)
    return [InputReading(read, (), odds, read != pair, complete) for read, odds in odds_of.items()]
