"""What the pieces of a text cost as they stand, and which of them are in doubt."""

import regex

from textarmor.defenses.correction.casing import Casing
from textarmor.defenses.correction.guesses import Guesser
from textarmor.defenses.correction.marks import APOSTROPHES, ELIDING, Marks
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import Kind, Piece, cut, mark_key
from textarmor.defenses.correction.usage import has_mixed_case
from textarmor.defenses.correction.vocabulary import Vocabulary

# Costs
_NUMBER = 6.0
_OTHER = 7.0
_ODD_INSIDE = 7.5  # as in "well...yes"
_FLAG_LETTER = 6.0
_STRAY_LETTER = 9.0
_ODD_CASE = 11.0
_HANDLE = 9.0  # of the name in "@name" or "#name", where handles are usual

# What some kinds of rare word gain
_REAL_WORD = 3.0
_ACRONYM = 4.0
_BRAND = 4.0  # such as "NetApp"

_USUAL_HANDLES = 7.0  # handles are usual in the user's text if their mark costs less than this
_LONG_HANDLE = 9  # in characters. Where handles are usual, a long one is no disguise.
_WHOLE = 16.0  # the most that a word with a mark in it may cost to be one piece
_OFTEN_RIGHT = 21.0  # a word that costs less than this is doubted only if it has a rival
_OBSCURE = 16.0  # a short word of the dictionary that costs more than this gains nothing
_INITIALS = regex.compile(r"\p{L}\.\p{L}")


class Literal:
    """The case for leaving a text alone."""

    def __init__(
        self, vocabulary: Vocabulary, guesser: Guesser, casing: Casing, marks: Marks
    ) -> None:
        self._vocabulary = vocabulary
        self._guesser = guesser
        self._casing = casing
        self._marks = marks
        self._word_costs = Memo(self._word_cost)
        self._doubtful_words = Memo(self._is_doubtful_word)

    def cut(self, text: str) -> list[Piece]:
        """The pieces of a text."""
        return cut(text, self._is_whole)

    def cost(self, text: str, piece: Piece) -> float:
        """The cost of the piece as it stands."""
        match piece.kind:
            case Kind.WORD if len(piece.text) == 1 and self.is_doubtful(text, piece):
                return max(self._word_costs[piece.text], _STRAY_LETTER)
            case Kind.WORD if self._may_be_acronym(text, piece.text):
                return self._word_costs[piece.text] - _ACRONYM
            case Kind.WORD:
                return self._word_costs[piece.text]
            case Kind.MARK if self._is_odd_inside(text, piece):
                return max(self._marks.cost(text, piece), _ODD_INSIDE)
            case Kind.MARK:
                return self._marks.cost(text, piece)
            case Kind.HANDLE:
                cost = self._marks.cost(text, piece)
                if cost < _USUAL_HANDLES:
                    return cost + _HANDLE
                return cost + self._vocabulary.word_costs[piece.text[1:].lower()]
            case Kind.NUMBER:
                return _NUMBER
            case Kind.FLAGS if len(piece.text) > 2:
                return _FLAG_LETTER * len(piece.text)
        return _OTHER

    def is_doubtful(self, text: str, piece: Piece) -> bool:
        """Whether other readings of the piece are worth a search."""
        before = text[piece.start - 1 : piece.start]
        after = text[piece.end : piece.end + 1]
        is_inside = before.isalpha() and after.isalpha()
        match piece.kind:
            case Kind.WORD if len(piece.text) == 1:
                return not self._is_lone_letter(piece.text, before, after)
            case Kind.WORD:
                return self._doubtful_words[piece.text]
            case Kind.MARK if is_inside and piece.text in APOSTROPHES:
                is_possessive = after in "sS" and not text[piece.end + 1 : piece.end + 2].isalpha()
                return not is_possessive and self._vocabulary.language.code not in ELIDING
            case Kind.MARK | Kind.EMOJI if is_inside:
                return piece.text != "-"
            case Kind.MARK if before.isalpha() or after.isalpha():
                return self._marks.is_odd(text, piece)
            case Kind.CHARACTER:
                return is_inside and (before + after).isascii()
            case Kind.FLAGS:
                return is_inside or len(piece.text) != 2
            case Kind.HANDLE:
                is_usual = self._marks.cost(text, piece) < _USUAL_HANDLES
                return not is_usual or len(piece.text) < _LONG_HANDLE
        return False

    def _is_odd_inside(self, text: str, mark: Piece) -> bool:
        """Whether a mark between letters is a run, or an apostrophe where no word has one."""
        if " " in mark_key(text, mark):
            return False
        return len(mark.text) > 1 or (mark.text in APOSTROPHES and self.is_doubtful(text, mark))

    def _may_be_acronym(self, text: str, word: str) -> bool:
        """Whether a rare word is short or a code, and its capitals set it apart from the rest."""
        if not word.isupper() or (word.isalpha() and len(word) > 5):
            return False
        is_shouted = text.isupper() and len(text.split()) > 1 and word.isalpha()
        is_standard = self._vocabulary.is_standard(self._vocabulary.key(word))
        return not is_shouted and (len(word) == 2 or not is_standard)

    def _is_whole(self, word: str) -> bool:
        key = self._vocabulary.key(word)
        if self._vocabulary.language.is_negating_suffix(key):
            return True
        if self._vocabulary.is_standard(key) or _INITIALS.fullmatch(key):
            return True
        return self._vocabulary.listed_costs[key] < _WHOLE

    def _is_lone_letter(self, letter: str, before: str, after: str) -> bool:
        """Whether a letter belongs by itself, as in "a", "John's" and "l'eau"."""
        key = self._vocabulary.key(letter)
        if before in APOSTROPHES:
            return key == "s"
        if after in APOSTROPHES and self._vocabulary.language.code in ELIDING:
            return key.isascii()
        return key in self._vocabulary.language.function_words

    def _is_doubtful_word(self, word: str) -> bool:
        vocabulary = self._vocabulary
        key = vocabulary.key(word)
        if self._casing.is_odd(word):
            return True
        if vocabulary.is_common(key) or vocabulary.language.is_negating_suffix(key):
            return False
        may_be_fragment = len(key) < (4 if vocabulary.is_standard(key) else 5)
        if may_be_fragment or not key.isalpha() or vocabulary.listed_costs[key] > _OFTEN_RIGHT:
            return True
        return bool(self._guesser.misspelt[key])

    def _word_cost(self, word: str) -> float:
        vocabulary = self._vocabulary
        key = vocabulary.key(word)
        cost = vocabulary.word_costs[key] + self._casing.cost(key, word[0].isupper())
        is_odd = self._casing.is_odd(word)
        if is_odd and vocabulary.is_trusted(key):
            return cost + _ODD_CASE
        if vocabulary.is_standard(key) and len(key) != 2:
            is_obscure = len(key) <= 4 and vocabulary.listed_costs[key] > _OBSCURE
            has_gain = len(key) > 1 and not vocabulary.is_common(key) and not is_obscure
            return cost - _REAL_WORD if has_gain else cost
        if has_mixed_case(word[1:]) and not is_odd:
            return cost - _BRAND
        return cost
