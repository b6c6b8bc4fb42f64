"""Reads texts as their writers most likely meant them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from operator import add
from typing import NamedTuple, Self

from textarmor.core.arrays import Ints
from textarmor.core.edits import Candidate, Edit
from textarmor.defenses.correction.language_model import LanguageModel
from textarmor.defenses.correction.lattice import LEAST_PROBABILITY, Arc, decode
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import Kind
from textarmor.defenses.correction.spaced import SpacedReader
from textarmor.defenses.correction.usage import EDGE, Usage
from textarmor.text.language import Language
from textarmor.text.languages.table import language_of

MOST_READINGS = 8
_MOST_SEARCHED = 6000  # characters of one text, in the passages around doubtful words
_CHUNK = re.compile(r"\S+")
_NO_WORD = "\0"


class Reading(NamedTuple):
    """What a text may have been meant to say."""

    edits: Candidate
    """The corrections. There are none for the text as it is."""
    probability: float
    """The chance that this is what was meant. Those of one text add up to 1 or less."""
    complete: bool = True
    """False if the text was too damaged to be read in bounded time, and only a part was."""


class _Chunk(NamedTuple):
    """What a glance tells of a run of characters between spaces."""

    is_doubtful: bool
    first_word: str
    last_word: str


class _Passage(NamedTuple):
    """Doubtful chunks, with a neighbour on each side unless the text starts or ends there."""

    text: str
    starts_text: bool
    ends_text: bool


class Corrector:
    """A noisy-channel corrector, fitted to one language and to the user's own text.

    A text's readings depend on that text alone.
    """

    def __init__(self, usage: Usage, language: Language) -> None:
        self._model = LanguageModel(usage, language)
        self._chunks = Memo(self._glance)
        self._passages = Memo(self._read_passage)

    @classmethod
    def fit(cls, texts: Sequence[str], language: Language) -> Self:
        """A corrector that knows the words of these clean texts, and which follow which."""
        return cls(Usage.count(texts, language.code), language)

    def stored(self) -> tuple[dict[str, str], dict[str, Ints]]:
        """JSON fields and arrays, from which `restore` makes the same corrector."""
        return {"language": self._model.language.code}, self._model.usage.arrays()

    @classmethod
    def restore(cls, fields: Mapping[str, str], arrays: Mapping[str, Ints]) -> Self:
        """The corrector that `stored` described."""
        return cls(Usage.from_arrays(arrays), language_of(fields["language"]))

    def read(self, texts: Sequence[str]) -> list[list[Reading]]:
        """Each text's likely readings, the likeliest first. There is at least one."""
        return [self._read(text) for text in texts]

    @cached_property
    def _reader(self) -> SpacedReader:
        return SpacedReader(self._model)

    def _read(self, text: str) -> list[Reading]:
        readings = [Reading((), 1.0)]
        allowance = _MOST_SEARCHED
        for start, passage in self._doubtful_passages(text):
            allowance -= len(passage.text)
            if allowance < 0:
                return [reading._replace(complete=False) for reading in readings]
            readings = _combined(readings, self._passages[passage], start)
        return readings

    def _doubtful_passages(self, text: str) -> Iterator[tuple[int, _Passage]]:
        """Each passage that is worth a search, after its place in the text."""
        places = self._doubtful_places(text.split())
        if not places:
            return
        spans = [match.span() for match in _CHUNK.finditer(text)]
        groups = [[places[0], places[0]]]
        for place in places:
            if place - groups[-1][1] > 2:
                groups.append([place, place])
            groups[-1][1] = place
        for first, last in groups:
            start = spans[max(first - 1, 0)][0]
            end = spans[min(last + 1, len(spans) - 1)][1]
            yield start, _Passage(text[start:end], first <= 1, last >= len(spans) - 2)

    def _doubtful_places(self, chunks: list[str]) -> list[int]:
        """Which chunks are in doubt. For a clean text, this is all the work."""
        if not chunks:
            return []
        doubts, first_words, last_words = zip(*map(self._chunks.__getitem__, chunks), strict=True)
        places = {place for place, doubt in enumerate(doubts) if doubt} if any(doubts) else set()
        words = self._reader.words
        for place, joined in enumerate(map(add, last_words, first_words[1:])):
            if joined in words:
                pair = (last_words[place], " ", first_words[place + 1])
                if self._reader.may_be_one[pair]:
                    places |= {place, place + 1}
        return sorted(places)

    def _glance(self, chunk: str) -> _Chunk:
        reader = self._reader
        if len(chunk) > _MOST_SEARCHED:
            return _Chunk(True, _NO_WORD, _NO_WORD)
        pieces = reader.cut(chunk)
        if not pieces:
            return _Chunk(False, _NO_WORD, _NO_WORD)
        keys = [self._model.key(p.text) if p.kind is Kind.WORD else _NO_WORD for p in pieces]
        is_doubtful = any(reader.is_doubtful(chunk, piece) for piece in pieces) or any(
            reader.may_be_one[keys[place - 1], pieces[place].text, keys[place + 1]]
            for place in range(1, len(pieces) - 1)
        )
        return _Chunk(is_doubtful, keys[0], keys[-1])

    def _read_passage(self, passage: _Passage) -> list[tuple[Candidate, float]]:
        pieces = self._reader.cut(passage.text)
        arcs = self._reader.arcs(passage.text, pieces)
        if len(arcs) == len(pieces):
            return [((), 1.0)]
        if passage.ends_text:
            arcs.append(Arc(len(pieces), len(pieces) + 1, (EDGE,), 0.0))
        before = EDGE if passage.starts_text else ""
        return decode(passage.text, arcs, self._model.pair_costs, before)


def _combined(
    readings: list[Reading], choices: list[tuple[Candidate, float]], offset: int
) -> list[Reading]:
    """The likeliest readings that add a choice for one more passage, which starts at `offset`."""
    longer = []
    for edits, probability in choices:
        moved = tuple(Edit(edit.start + offset, edit.end + offset, edit.new) for edit in edits)
        longer += [Reading(each.edits + moved, each.probability * probability) for each in readings]
    longer = nlargest(MOST_READINGS, longer, key=lambda reading: reading.probability)
    least = LEAST_PROBABILITY * longer[0].probability
    return [reading for reading in longer if reading.probability >= least]
