"""When neighbouring pieces may be one word, and what speaks against joining them."""

from collections.abc import Collection
from itertools import pairwise
from math import inf

from textarmor.defenses.correction.guesses import DISGUISE
from textarmor.defenses.correction.marks import APOSTROPHES, ELIDING, Marks
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pairs import PairModel
from textarmor.defenses.correction.pieces import Kind, Piece
from textarmor.defenses.correction.vocabulary import Vocabulary

_APART = 7.0  # the further cost of joining words that may well be written apart
_NAME_APART = 3.0
_CONTEXT = 3.0  # what the words around two may add to the case for joining them
_FEW_PIECES = 4


class Joining:
    """Keeps "some thing", "re-elect" and "a, b" as they are, but not "ter rible"."""

    def __init__(
        self, vocabulary: Vocabulary, words: Collection[str], pairs: PairModel, marks: Marks
    ) -> None:
        self._vocabulary = vocabulary
        self._words = words
        self._pairs = pairs
        self._marks = marks
        self.may_be_one = Memo(self._may_be_one)
        """Whether two word keys, with the gap between them, may be one word."""

    def cost(self, text: str, pieces: list[Piece]) -> float:
        """The further cost of reading pieces as one word, where they make sense as they stand."""
        words = [piece for piece in pieces if piece.kind not in (Kind.MARK, Kind.EMOJI)]
        if len(words) > 2 and all(len(word.text) == 1 for word in words):
            return 0.0
        cost = sum(self._between(text, left, right) for left, right in pairwise(words))
        for left, right in (pieces[:2], pieces[-2:]):
            has_loose_mark = left.end < right.start and Kind.MARK in (left.kind, right.kind)
            if has_loose_mark and len(pieces) <= _FEW_PIECES:
                cost += _APART
        return cost

    def _between(self, text: str, left: Piece, right: Piece) -> float:
        gap = text[left.end : right.start]
        if len(gap) == 1 and gap.isspace():
            gap = " "
        is_number = Kind.NUMBER in (left.kind, right.kind) and gap in (" ", "-", ".", "/")
        if is_number or "\n" in gap or (" " in gap and not gap.isspace()):
            return _APART
        first = self._vocabulary.key(left.text)
        second = self._vocabulary.key(right.text)
        cost = self._parting_cost(first, gap, second)
        is_ornate = self._vocabulary.alphabet.isdisjoint(first + second)
        if gap == " " and is_ornate and min(len(first), len(second)) > 1:
            cost += _APART
        if right.text.istitle() and len(right.text) > 2:
            cost += _NAME_APART
        return cost

    def _parting_cost(self, first: str, gap: str, second: str) -> float:
        vocabulary = self._vocabulary
        if gap == " " and vocabulary.language.is_negating_suffix(second):
            return inf
        if gap in APOSTROPHES and second == "s":
            return _APART
        if gap == "-" and len(second) > 3 and vocabulary.is_trusted(second):
            return _APART
        is_elision = gap in APOSTROPHES and vocabulary.language.code in ELIDING
        if (gap in (" ", "-", "/") or is_elision) and all(
            map(vocabulary.is_sound, (first, second))
        ):
            return _APART
        return 0.0

    def _may_be_one(self, words: tuple[str, str, str]) -> bool:
        first, gap, second = words
        if first + second not in self._words:
            return False
        costs = self._vocabulary.word_costs
        apart = costs[first] + costs[second] + self._pairs.costs[first, second]
        if gap != " ":
            apart += self._marks.costs[f"a{gap[0]}a"]
        joined = costs[first + second] + DISGUISE + self._parting_cost(first, gap, second)
        return joined < apart + _CONTEXT


def glues(pieces: list[Piece], first: int, last: int) -> bool:
    """Whether a word in place of these pieces would run into a word beside them."""
    before = [piece for piece in pieces[first - 1 : first] if piece.end == pieces[first].start]
    after = [piece for piece in pieces[last + 1 : last + 2] if piece.start == pieces[last].end]
    return any(piece.kind in (Kind.WORD, Kind.NUMBER) for piece in before + after)
