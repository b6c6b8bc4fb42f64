"""Reads a language whose words are parted by spaces."""

import re
from collections.abc import Iterator
from itertools import accumulate, compress, count
from math import inf
from operator import add
from typing import NamedTuple

from textarmor.core.edits import Edit
from textarmor.defenses.correction.casing import Casing
from textarmor.defenses.correction.caution import Caution
from textarmor.defenses.correction.guesses import Guesser
from textarmor.defenses.correction.joining import Joining, glues
from textarmor.defenses.correction.lattice import Arc, Choice, Passage, decode, promising
from textarmor.defenses.correction.literal import Literal
from textarmor.defenses.correction.marks import PUNCTUATION, Marks
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pairs import PairModel
from textarmor.defenses.correction.pieces import Kind, Piece
from textarmor.defenses.correction.proposals import Proposer
from textarmor.defenses.correction.slips import ANY_EDIT
from textarmor.defenses.correction.usage import token_of
from textarmor.defenses.correction.vocabulary import Vocabulary

_HOPELESS = 6.0  # an arc that costs this much more than its pieces as they stand is not tried
_CONTEXT_MARKS = PUNCTUATION - {"-"}
_CHUNK = re.compile(r"\S+")
_NO_WORD = "\0"


class _Glance(NamedTuple):
    """What is known of a chunk, a run of characters between spaces, by itself."""

    is_doubtful: bool
    first_word: str
    last_word: str


class SpacedReader:
    """Finds the doubtful passages of a text at a glance, and searches only those."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        guesser = Guesser(vocabulary)
        self._words = guesser.index.words
        marks = Marks(vocabulary)
        self._pairs = PairModel(vocabulary)
        self._casing = Casing(vocabulary)
        self._caution = Caution(vocabulary)
        self._literal = Literal(vocabulary, guesser, self._casing, marks)
        self._joining = Joining(vocabulary, self._words, self._pairs, marks)
        self._proposer = Proposer(vocabulary, guesser, self._casing)
        self._glances = Memo(self._glance)

    def passages(self, text: str) -> Iterator[tuple[int, Passage]]:
        """Each run of doubtful chunks and a neighbour on each side, after its place."""
        chunks = text.split()
        places = self._doubtful_places(chunks)
        if not places:
            return
        spans = [match.span() for match in _CHUNK.finditer(text)]
        runs = [[places[0], places[0]]]
        for place in places:
            between = chunks[runs[-1][1] + 1 : place]
            if len(between) > 1 and any(len(chunk) > 1 for chunk in between):
                runs.append([place, place])
            runs[-1][1] = place
        for first, last in runs:
            start = spans[max(first - 1, 0)][0]
            end = spans[min(last + 1, len(spans) - 1)][1]
            yield start, Passage(text[start:end], first <= 1, last >= len(spans) - 2)

    def read(self, passage: Passage) -> list[Choice]:
        """The likely readings of a passage, the likeliest first."""
        text = passage.text
        pieces = self._literal.cut(text)
        written = [self._as_written(text, piece, place) for place, piece in enumerate(pieces)]
        # The capital with which a text starts is no sign of a name.
        forms = [piece.text for piece in pieces]
        if passage.starts_text and forms[0].istitle():
            forms[0] = forms[0].lower()
        guessed = list(self._guessed(text, pieces, written, forms))
        if not guessed:
            return [((), 1.0)]
        dearest_first = sorted(guessed, key=lambda arc: -arc.cost)
        rivals = {arc.start: arc for arc in dearest_first if arc.end == arc.start + 1}
        for place, piece in enumerate(pieces):
            if piece.kind is Kind.WORD:
                written[place] = self._caution.favoured(
                    forms[place], written[place], rivals.get(place)
                )
        kept = promising(written + guessed)
        arcs = [self._edited(text, arc) if arc.edits else arc for arc in kept]
        return decode(passage, arcs, self._pairs.costs)

    def _doubtful_places(self, chunks: list[str]) -> list[int]:
        """Which chunks are in doubt. For a clean text this is all the work, so it has no loop."""
        if not chunks:
            return []
        doubts, firsts, lasts = zip(*map(self._glances.__getitem__, chunks), strict=True)
        places = set(compress(count(), doubts))
        joined = map(add, lasts, firsts[1:], strict=False)
        for place in compress(count(), map(self._words.__contains__, joined)):
            if self._joining.may_be_one[lasts[place], " ", firsts[place + 1]]:
                places |= {place, place + 1}
        return sorted(places)

    def _glance(self, chunk: str) -> _Glance:
        if chunk.isascii() and chunk.isalpha():
            pieces = [Piece(chunk, 0, len(chunk), Kind.WORD)]
        else:
            pieces = self._literal.cut(chunk)
        keys = [self._vocabulary.key(p.text) if p.kind is Kind.WORD else _NO_WORD for p in pieces]
        is_doubtful = any(self._literal.is_doubtful(chunk, piece) for piece in pieces) or any(
            self._joining.may_be_one[keys[place - 1], pieces[place].text, keys[place + 1]]
            for place in range(1, len(pieces) - 1)
        )
        return _Glance(is_doubtful, keys[0], keys[-1])

    def _as_written(self, text: str, piece: Piece, place: int) -> Arc:
        tokens: tuple[str, ...] = (token_of(piece, self._vocabulary.language.code),)
        if piece.kind is Kind.MARK and piece.text[0] not in _CONTEXT_MARKS:
            tokens = ()  # the words on its two sides are neighbours
        return Arc(place, place + 1, tokens, self._literal.cost(text, piece))

    def _guessed(
        self, text: str, pieces: list[Piece], written: list[Arc], forms: list[str]
    ) -> Iterator[Arc]:
        """The arcs of the proposals that have a chance. Their edits hold word keys."""
        doubts = [self._literal.is_doubtful(text, piece) for piece in pieces]
        cheapest: dict[tuple[int, int, str], float] = {}
        for first, last, (words, cost) in self._proposer.propose(text, pieces, doubts):
            cheapest[first, last, words] = min(cost, cheapest.get((first, last, words), inf))
        sums = [0.0, *accumulate(arc.cost for arc in written)]
        for (first, last, words), cost in cheapest.items():
            tokens = tuple(words.split())
            is_far = cost > ANY_EDIT + 1
            cost += sum(map(self._vocabulary.guess_costs.__getitem__, tokens))
            ceiling = sums[last + 1] - sums[first] + _HOPELESS
            if cost > ceiling or (tokens and glues(pieces, first, last)):
                continue
            if first < last:
                cost += self._joining.cost(text, pieces[first : last + 1])
            if pieces[first].kind is Kind.WORD:
                cost += self._caution.boldness(forms[first], tokens, is_far)
            if cost <= ceiling:
                edit = Edit(pieces[first].start, pieces[last].end, words)
                yield Arc(first, last + 1, tokens, cost, (edit,))

    def _edited(self, text: str, arc: Arc) -> Arc:
        """The arc with its word keys written out, and with the cost of their case."""
        start, end, words = arc.edits[0]
        written = text[start:end]
        new = self._casing.written_out(words, written)
        cost = arc.cost
        if arc.tokens:
            is_capital = new[0].isupper() and written[0].lower() in self._vocabulary.alphabet
            cost += self._casing.cost(arc.tokens[0], is_capital)
        edits = (Edit(start, end, new),) if new != written else ()
        return Arc(arc.start, arc.end, arc.tokens, cost, edits)
