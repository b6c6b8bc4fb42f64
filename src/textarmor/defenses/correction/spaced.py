"""Reads a language whose words are parted by spaces."""

import re
from collections.abc import Iterator
from itertools import accumulate, compress, count
from math import inf
from operator import add
from typing import NamedTuple

from textarmor.core.edits import Edit
from textarmor.defenses.correction.guesses import Guesser
from textarmor.defenses.correction.language_model import LanguageModel
from textarmor.defenses.correction.lattice import Arc, Choice, Passage, decode, promising
from textarmor.defenses.correction.literal import PUNCTUATION, Literal
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import Kind, Piece
from textarmor.defenses.correction.proposals import Proposer
from textarmor.defenses.correction.slips import ANY_EDIT
from textarmor.defenses.correction.usage import token_of

_HOPELESS = 5.0  # an arc that costs this much more than its pieces as they stand is not tried
_CONTEXT_MARKS = PUNCTUATION - {"-"}
_RIVAL = 3.5  # the most by which caution puts a word ahead of its likely correction
_OWN_CAUTION = 0.7  # the share of it that holds against a word of the user's text
_CHUNK = re.compile(r"\S+")
_NO_WORD = "\0"


class _Glance(NamedTuple):
    """What is known of a chunk, a run of characters between spaces, by itself."""

    is_doubtful: bool
    first_word: str
    last_word: str


class SpacedReader:
    """Finds the doubtful passages of a text at a glance, and searches only those."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        guesser = Guesser(model)
        self._words = guesser.index.words
        self._literal = Literal(model, guesser)
        self._proposer = Proposer(model, guesser, self._literal)
        self._glances = Memo(self._glance)
        rarest_first = reversed(model.usage.spellings.most_common())
        self._spellings = {model.key(form): form for form, _ in rarest_first}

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
        guessed = list(self._guessed(text, pieces, written))
        if not guessed:
            return [((), 1.0)]
        written = [self._with_caution(*each, guessed) for each in zip(written, pieces, strict=True)]
        kept = promising(written + guessed)
        arcs = [self._edited(text, arc) if arc.edits else arc for arc in kept]
        return decode(passage, arcs, self._model.pair_costs)

    def _doubtful_places(self, chunks: list[str]) -> list[int]:
        """Which chunks are in doubt. For a clean text this is all the work, so it has no loop."""
        if not chunks:
            return []
        doubts, firsts, lasts = zip(*map(self._glances.__getitem__, chunks), strict=True)
        places = set(compress(count(), doubts))
        joined = map(add, lasts, firsts[1:], strict=False)
        for place in compress(count(), map(self._words.__contains__, joined)):
            if self._literal.may_be_one[lasts[place], " ", firsts[place + 1]]:
                places |= {place, place + 1}
        return sorted(places)

    def _glance(self, chunk: str) -> _Glance:
        if chunk.isascii() and chunk.isalpha():
            pieces = [Piece(chunk, 0, len(chunk), Kind.WORD)]
        else:
            pieces = self._literal.cut(chunk)
        keys = [self._model.key(p.text) if p.kind is Kind.WORD else _NO_WORD for p in pieces]
        is_doubtful = any(self._literal.is_doubtful(chunk, piece) for piece in pieces) or any(
            self._literal.may_be_one[keys[place - 1], pieces[place].text, keys[place + 1]]
            for place in range(1, len(pieces) - 1)
        )
        return _Glance(is_doubtful, keys[0], keys[-1])

    def _as_written(self, text: str, piece: Piece, place: int) -> Arc:
        tokens: tuple[str, ...] = (token_of(piece, self._model.language.code),)
        if piece.kind is Kind.MARK and piece.text[0] not in _CONTEXT_MARKS:
            tokens = ()  # the words on its two sides are neighbours
        return Arc(place, place + 1, tokens, self._literal.cost(text, piece))

    def _with_caution(self, arc: Arc, piece: Piece, corrections: list[Arc]) -> Arc:
        """The arc of a piece as written, made cheaper if it is a rare word and those abound.

        Caution keeps a likely correction from being the first reading, but not from being a rival.
        """
        caution = self._literal.caution(piece.text) if piece.kind is Kind.WORD else 0.0
        if not caution:
            return arc
        rivals = [each for each in corrections if (each.start, each.end) == (arc.start, arc.end)]
        best = min(rivals, key=lambda each: each.cost, default=None)
        if best is None or best.cost > arc.cost:
            return arc._replace(cost=arc.cost - caution / 2)
        if all(token in self._model.usage.tokens for token in best.tokens):
            caution *= _OWN_CAUTION
        return arc._replace(cost=max(arc.cost - caution, best.cost - _RIVAL))

    def _guessed(self, text: str, pieces: list[Piece], written: list[Arc]) -> Iterator[Arc]:
        """The arcs of the proposals that have a chance. Their edits hold word keys."""
        cheapest: dict[tuple[int, int, str], float] = {}
        for first, last, (words, cost) in self._proposer.propose(text, pieces):
            cheapest[first, last, words] = min(cost, cheapest.get((first, last, words), inf))
        sums = [0.0, *accumulate(arc.cost for arc in written)]
        for (first, last, words), cost in cheapest.items():
            tokens = tuple(words.split())
            is_far = cost > ANY_EDIT + 1
            cost += sum(map(self._model.guess_costs.__getitem__, tokens))
            ceiling = sums[last + 1] - sums[first] + _HOPELESS
            if cost > ceiling or _glues(pieces, first, last):
                continue
            if first < last:
                cost += self._literal.joining_cost(text, pieces[first : last + 1])
            if pieces[first].kind is Kind.WORD:
                cost += self._literal.boldness(pieces[first].text, tokens, is_far)
            if cost <= ceiling:
                edit = Edit(pieces[first].start, pieces[last].end, words)
                yield Arc(first, last + 1, tokens, cost, (edit,))

    def _edited(self, text: str, arc: Arc) -> Arc:
        """The arc with its word keys written out, and with the cost of their case."""
        start, end, words = arc.edits[0]
        written = text[start:end]
        new = self._written_out(words, written)
        cost = arc.cost
        if arc.tokens:
            is_capital = new[0].isupper() and written[0].lower() in self._model.alphabet
            cost += self._model.case_cost(arc.tokens[0], is_capital)
        edits = (Edit(start, end, new),) if new != written else ()
        return Arc(arc.start, arc.end, arc.tokens, cost, edits)

    def _written_out(self, words: str, written: str) -> str:
        """The text that replaces what was written, for these word keys."""
        if " " in words and words.replace(" ", "") == written.lower() and written.isascii():
            characters = iter(written)
            return "".join(letter if letter == " " else next(characters) for letter in words)
        return self._in_case_of(self._spelt(words, written), written)

    def _spelt(self, words: str, written: str) -> str:
        """The words as they are spelt, where their keys do not tell it all."""
        usual = self._spellings.get(words, words)
        if usual.lower() != words:
            return usual.lower()
        if "ß" in written and self._model.language.code == "de":
            return words.replace("ss", "ß", 1)
        if "’" in written:
            return words.replace("'", "’")
        return words if written.islower() else usual

    def _in_case_of(self, words: str, written: str) -> str:
        """The words with the capitals of what was written."""
        capitals = [character.isupper() for character in written if character.isalpha()]
        if sum(capitals) > 1 and sum(capitals) >= 0.75 * len(capitals):
            return words.upper()
        is_odd = sum(capitals) > 2 and self._literal.has_odd_case(written)
        if written[0].isupper() and written[0].isalpha() and not is_odd:
            return words[:1].upper() + words[1:]
        return words


def _glues(pieces: list[Piece], first: int, last: int) -> bool:
    """Whether a word in place of these pieces would run into a word beside them."""
    if first == last and pieces[first].kind is Kind.MARK:
        return False
    for edge, outside in ((first, first - 1), (last, last + 1)):
        if 0 <= outside < len(pieces) and pieces[outside].kind in (Kind.WORD, Kind.NUMBER):
            left, right = sorted((edge, outside))
            if pieces[left].end == pieces[right].start:
                return True
    return False
