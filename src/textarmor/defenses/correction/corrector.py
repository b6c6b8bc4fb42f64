"""Reads texts as their writers most likely meant them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple, Protocol, Self, override

from textarmor.core.arrays import Ints
from textarmor.core.edits import Candidate, Edit
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.defenses.correction.lattice import LEAST_PROBABILITY, Choice, Passage
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.spaced import SpacedReader
from textarmor.defenses.correction.unspaced import UnspacedReader
from textarmor.defenses.correction.usage import UNSPACED_LANGUAGES, Usage
from textarmor.defenses.correction.vocabulary import Vocabulary
from textarmor.text.language import Language
from textarmor.text.languages.table import language_of

MOST_READINGS = 8
LONGEST_TEXT = 200_000
"""The most characters of one text that are read."""
MOST_SEARCHED = 6000
"""The most characters of one text that are searched. Only doubtful passages count."""


class Reading(NamedTuple):
    """What a text may have been meant to say."""

    edits: Candidate
    """The corrections. There are none for the text as it is."""
    probability: float
    """The chance that this is what was meant. Those of one text add up to 1 or less."""
    complete: bool = True
    """False if only a part was read, since the text is too long or too damaged."""


class _Reader(Protocol):
    """Reads one kind of script."""

    def passages(self, text: str) -> Iterator[tuple[int, Passage]]:
        """Each passage that is worth a search, after its place in the text."""

    def read(self, passage: Passage) -> list[Choice]:
        """The likely readings of a passage, the likeliest first."""


class Corrector(Shippable):
    """A noisy-channel corrector, fitted to one language and to the user's own text.

    A text's readings depend on that text alone.
    """

    def __init__(self, usage: Usage, language: Language) -> None:
        self._vocabulary = Vocabulary(usage, language)
        self._choices = Memo(self._read_passage)

    @classmethod
    def fit(cls, texts: Sequence[str], language: Language) -> Self:
        """A corrector that knows the words of these clean texts, and which follow which."""
        return cls(Usage.count(texts, language.code), language)

    def stored(self) -> tuple[dict[str, str], dict[str, Ints]]:
        """JSON fields and arrays, from which `restore` makes the same corrector."""
        return {"language": self._vocabulary.language.code}, self._vocabulary.usage.arrays()

    @classmethod
    def restore(cls, fields: Mapping[str, str], arrays: Mapping[str, Ints]) -> Self:
        """The corrector that `stored` described."""
        return cls(Usage.from_arrays(arrays), language_of(fields["language"]))

    def read(self, texts: Sequence[str]) -> list[list[Reading]]:
        """Each text's likely readings, the likeliest first. There is at least one."""
        return [self._read(text) for text in texts]

    @override
    def for_worker(self, device: object) -> Rebuilder:
        return Corrector.restore, self.stored()

    @cached_property
    def _reader(self) -> _Reader:
        if self._vocabulary.language.code in UNSPACED_LANGUAGES:
            return UnspacedReader(self._vocabulary)
        return SpacedReader(self._vocabulary)

    def _read_passage(self, passage: Passage) -> list[Choice]:
        return self._reader.read(passage)

    def _read(self, text: str) -> list[Reading]:
        readings = [Reading((), 1.0, complete=len(text) <= LONGEST_TEXT)]
        allowance = MOST_SEARCHED
        for start, passage in self._reader.passages(text[:LONGEST_TEXT]):
            allowance -= len(passage.text)
            if allowance < 0:
                return [reading._replace(complete=False) for reading in readings]
            readings = _combined(readings, self._choices[passage], start)
        return readings


def _combined(readings: list[Reading], choices: list[Choice], offset: int) -> list[Reading]:
    """The likeliest readings that add a choice for one more passage, which starts at `offset`."""
    longer = []
    for edits, probability in choices:
        moved = tuple(Edit(edit.start + offset, edit.end + offset, edit.new) for edit in edits)
        for each in readings:
            longer.append(
                Reading(each.edits + moved, each.probability * probability, each.complete)
            )
    longer = nlargest(MOST_READINGS, longer, key=lambda reading: reading.probability)
    least = LEAST_PROBABILITY * longer[0].probability
    return [reading for reading in longer if reading.probability >= least]
