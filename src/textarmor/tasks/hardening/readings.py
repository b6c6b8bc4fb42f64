"""From a corrector's readings of single texts to those of a model's inputs, which may be pairs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Text, fields_of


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
    probability: float
    changed: bool
    complete: bool = True


def read_inputs(
    texts: Sequence[Text],
    corrector: Reader,
    least_probability: float,
    usable: Callable[[str, Candidate], Candidate],
) -> list[list[InputReading]]:
    """Each input's likeliest reading, and then the others that are above `least_probability`.

    `usable` chooses among the edits of a field.
    """
    fields = list(dict.fromkeys(field for text in texts for field in fields_of(text)))
    by_field = {}
    for field, (likeliest, *others) in zip(fields, corrector.read(fields), strict=True):
        likely = [likeliest, *(each for each in others if each.probability > least_probability)]
        distinct: dict[str, InputReading] = {}
        for reading in likely:
            edits = usable(field, reading.edits)
            read = apply(field, edits)
            changed = read != field
            distinct.setdefault(
                read, InputReading(read, edits, reading.probability, changed, reading.complete)
            )
        by_field[field] = list(distinct.values())
    return [
        by_field[text] if isinstance(text, str) else _of_pair(text, [by_field[f] for f in text])
        for text in texts
    ]


def _of_pair(pair: Text, by_field: Sequence[Sequence[InputReading]]) -> list[InputReading]:
    """Each other reading of a field stands beside the likeliest one of the other field."""
    likeliest = tuple(str(readings[0].text) for readings in by_field)
    probabilities = {likeliest: 1.0}
    for i, readings in enumerate(by_field):
        for other in readings[1:]:
            probabilities[*likeliest[:i], str(other.text), *likeliest[i + 1 :]] = other.probability
    complete = all(readings[0].complete for readings in by_field)
    return [
        InputReading(read, (), probability, read != pair, complete)
        for read, probability in probabilities.items()
    ]
