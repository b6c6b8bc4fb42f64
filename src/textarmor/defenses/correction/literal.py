"""What the pieces of a text cost as they stand, and which of them are in doubt."""

from itertools import pairwise
from math import inf

import regex

from textarmor.defenses.correction.guesses import DISGUISE, Guesser
from textarmor.defenses.correction.language_model import LanguageModel
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import Kind, Piece, cut, mark_key
from textarmor.defenses.correction.usage import has_mixed_case

APOSTROPHES = frozenset("'’")
PUNCTUATION = frozenset(".,!?:;()[]\"'“”‘’«»„¿¡…-")
"""The marks that ordinarily stand at the edge of a word."""

_NUMBER = 6.0
_OTHER = 7.0
_INNER_RUN = 7.5  # as in "well...yes"
_FLAG_LETTER = 6.0
_HANDLE = 9.0  # the cost of the name in "@name" or "#name"
_USUAL_HANDLES = 7.0  # handles are usual in the user's text if their mark costs less than this
_ACRONYM = 4.0  # the gain of a word in capitals that is not standard
_REAL_WORD = 3.0
_NAME = 5.0  # the further cost of a guess far from a word with a capital
_BRAND = 4.0  # the same, for one such as "NetApp"
_ODD_MARK = 8.0  # a mark that costs more than this, beside a letter, may be part of a disguise
_ODD_PUNCTUATION = 10.0
_STRAY_LETTER = 9.0
_ODD_CASE = 11.0
_APART = 7.0  # the further cost of joining words that may well be written apart
_NAME_APART = 3.0
_WHOLE = 16.0  # the most that a word with a mark in it may cost to be one piece
_OFTEN_RIGHT = 21.0  # a long word that costs less than this is doubted only if it has a rival
_CONTEXT = 3.0  # what the words around two may add to the case for joining them
_HUMPS = regex.compile(r"\p{L}\p{Ll}*(?:\p{Lu}\p{Ll}{2,})+|\p{Lu}{2,}['’]?s|\p{L}+['’.]\p{L}.*")
_ELIDING = ("fr", "it", "ca")
_INITIALS = regex.compile(r"\p{L}\.\p{L}")


class Literal:
    """The case for leaving a text alone."""

    def __init__(self, model: LanguageModel, guesser: Guesser) -> None:
        self._model = model
        self._guesser = guesser
        self._mark_costs = Memo(model.mark_cost)
        self._word_costs = Memo(self._word_cost)
        self._doubtful_words = Memo(self._is_doubtful_word)
        self.may_be_one = Memo(self._may_be_one)
        """Whether two word keys, with the gap between them, may be one word."""

    def cut(self, text: str) -> list[Piece]:
        """The pieces of a text."""
        return cut(text, self._is_whole)

    def cost(self, text: str, piece: Piece) -> float:
        """The cost of the piece as it stands."""
        match piece.kind:
            case Kind.WORD if len(piece.text) == 1 and self.is_doubtful(text, piece):
                return max(self._word_costs[piece.text], _STRAY_LETTER)
            case Kind.WORD:
                return self._word_costs[piece.text]
            case Kind.MARK:
                key = mark_key(text, piece)
                is_inner_run = len(piece.text) > 1 and " " not in key
                return max(self._mark_costs[key], _INNER_RUN if is_inner_run else 0.0)
            case Kind.HANDLE:
                cost = self._mark_costs[mark_key(text, piece)]
                if cost < _USUAL_HANDLES:
                    return cost + _HANDLE
                return cost + self._model.word_costs[piece.text[1:].lower()]
            case Kind.NUMBER:
                return _NUMBER
            case Kind.FLAGS if len(piece.text) > 2:
                return _FLAG_LETTER * len(piece.text)
        return _OTHER

    def is_doubtful(self, text: str, piece: Piece) -> bool:
        """Whether other readings of the piece are worth a search."""
        before = text[piece.start - 1 : piece.start]
        after = text[piece.end : piece.end + 1]
        match piece.kind:
            case Kind.WORD if len(piece.text) == 1:
                return not self._is_lone_letter(piece.text, before, after)
            case Kind.FLAGS:
                return len(piece.text) != 2 or (before.isalpha() and after.isalpha())
            case Kind.WORD:
                return self._doubtful_words[piece.text]
            case Kind.MARK | Kind.EMOJI | Kind.CHARACTER if before.isalpha() and after.isalpha():
                is_foreign = piece.kind is Kind.CHARACTER and not (before + after).isascii()
                return piece.text != "-" and piece.text not in APOSTROPHES and not is_foreign
            case Kind.MARK if before.isalpha() or after.isalpha():
                return self._is_odd(text, piece)
            case Kind.HANDLE:
                return (
                    self._mark_costs[mark_key(text, piece)] >= _USUAL_HANDLES or len(piece.text) < 9
                )
        return False

    def has_odd_case(self, word: str) -> bool:
        """Whether the word mixes its cases as no name or brand does."""
        if not has_mixed_case(word) or word in self._model.usage.spellings:
            return False
        return len(word) > 2 and not _HUMPS.fullmatch(word)

    def caution(self, word: str) -> float:
        """What a rare word of plain letters gains by being left alone, in the user's kind of text."""
        model = self._model
        key = model.key(word)
        if model.is_common(key) or not model.alphabet.issuperset(key):
            return 0.0
        return model.caution[word[0].isupper()]

    def boldness(self, word: str, tokens: tuple[str, ...], is_far: bool) -> float:
        """The further cost of a guess that may spoil a name, or is far from a rare word."""
        cost = 0.0
        if is_far and word.isalpha():
            cost += self.caution(word)
            cost += _NAME if word.istitle() else 0.0
        if len(tokens) > 1 and has_mixed_case(word):
            cost += _BRAND
        return cost

    def joining_cost(self, text: str, pieces: list[Piece]) -> float:
        """The further cost of reading pieces as one word, where they make sense as they stand."""
        words = [piece for piece in pieces if piece.kind not in (Kind.MARK, Kind.EMOJI)]
        if len(words) > 2 and all(len(word.text) == 1 for word in words):
            return 0.0
        cost = 0.0
        for left, right in (pieces[:2], pieces[-2:]):
            if left.end < right.start and Kind.MARK in (left.kind, right.kind) and len(pieces) < 5:
                cost += _APART
        for left, right in pairwise(words):
            gap = text[left.end : right.start]
            if len(gap) == 1 and gap.isspace():
                gap = " "
            is_number = Kind.NUMBER in (left.kind, right.kind) and gap in (" ", "-", ".", "/")
            if is_number or "\n" in gap or (" " in gap and not gap.isspace()):
                cost += _APART
                continue
            cost += self._parting_cost(self._model.key(left.text), gap, self._model.key(right.text))
            is_long = min(len(left.text), len(right.text)) > 1
            if (
                gap == " "
                and is_long
                and self._model.alphabet.isdisjoint((left.text + right.text).lower())
            ):
                cost += _APART  # two words in one ornate alphabet
            if right.text.istitle() and len(right.text) > 2:
                cost += _NAME_APART
        return cost

    def _parting_cost(self, first: str, gap: str, second: str) -> float:
        model = self._model
        if gap == " " and model.language.is_negating_suffix(second):
            return inf
        if gap in APOSTROPHES and second == "s":
            return _APART
        if gap == "-" and len(second) > 3 and model.is_trusted(second):
            return _APART
        if gap in (" ", "-", "/", "'", "’") and self.is_sound(first) and self.is_sound(second):
            return _APART
        return 0.0

    def is_sound(self, word: str) -> bool:
        """Whether the word is trusted, and not likely to be a mere fragment of another."""
        is_whole = len(word) > 2 or word in self._model.language.function_words
        return is_whole and self._model.is_trusted(word)

    def _may_be_one(self, words: tuple[str, str, str]) -> bool:
        first, gap, second = words
        if first + second not in self._guesser.index.words:
            return False
        costs = self._model.word_costs
        apart = costs[first] + costs[second] + self._model.pair_costs[first, second]
        if gap != " ":
            apart += self._mark_costs[f"a{gap[0]}a"]
        joined = costs[first + second] + DISGUISE + self._parting_cost(first, gap, second)
        return joined < apart + _CONTEXT

    def _is_whole(self, word: str) -> bool:
        key = self._model.key(word)
        if self._model.is_standard(key) or _INITIALS.fullmatch(key):
            return True
        return self._model.listed_costs[key] < _WHOLE

    def _is_lone_letter(self, letter: str, before: str, after: str) -> bool:
        """Whether a letter belongs by itself, as in "a", "John's" and "l'eau"."""
        key = self._model.key(letter)
        if before in APOSTROPHES:
            return key == "s"
        if after in APOSTROPHES and self._model.language.code in _ELIDING:
            return key.isascii()
        return key in self._model.language.function_words

    def _is_odd(self, text: str, mark: Piece) -> bool:
        """Whether a mark at the edge of a word is unusual there. A run or a pair is usual."""
        if len(mark.text) > 1 or text.count(mark.text) == 2:
            return False
        most = _ODD_PUNCTUATION if mark.text in PUNCTUATION else _ODD_MARK
        return mark.text in "*$" or self._mark_costs[mark_key(text, mark)] > most

    def _is_doubtful_word(self, word: str) -> bool:
        key = self._model.key(word)
        if self.has_odd_case(word):
            return True
        if self._model.is_common(key):
            return False
        if len(key) > 3 and key.isalpha() and self._model.listed_costs[key] < _OFTEN_RIGHT:
            # Short words that are not standard may be the fragments of a longer one.
            is_fragment = len(key) == 4 and not self._model.is_standard(key)
            return is_fragment or bool(self._guesser.misspelt[key])
        return True

    def _word_cost(self, word: str) -> float:
        model = self._model
        key = model.key(word)
        cost = model.word_costs[key] + model.case_cost(key, word[0].isupper())
        if self.has_odd_case(word) and model.is_trusted(key):
            return cost + _ODD_CASE
        if model.is_standard(key) and len(key) != 2:
            return cost if len(key) == 1 or model.is_common(key) else cost - _REAL_WORD
        if word.isupper() and (len(word) < 6 or not word.isalpha()):
            return cost - _ACRONYM
        if has_mixed_case(word[1:]) and not self.has_odd_case(word):
            return cost - _BRAND
        return cost
