"""The words that may be meant by a string with signs in it: look-alikes, digits and masks."""

import unicodedata
from collections.abc import Iterable, Iterator

import regex

from textarmor.defenses.correction.guesses import DISGUISE, Guess, Guesser
from textarmor.defenses.correction.index import WILDCARD
from textarmor.defenses.correction.lookalikes import Lookalikes
from textarmor.defenses.correction.pieces import has_letter
from textarmor.defenses.correction.unmasking import Unmasker
from textarmor.defenses.correction.vocabulary import Vocabulary

_SURE_DISGUISE = 1.0

# Further costs
_OTHER_LETTER = 5.0  # of not reading a look-alike as what it looks like
_DISGUISED_SLIP = 4.0  # of a word that is misspelt as well as disguised
_TYPED_DISGUISE = 7.5  # the same, with signs of the keyboard, which codes have too
_SPLIT = 8.0  # of a word that is split as well as misspelt or masked
_PARTED_MASK = 4.0  # of separators among masks
_BESIDE_WORD = 3.0  # of taking a mark beside a common word for a letter

_MASKS = frozenset("*#_%")
_REPEATS = regex.compile(r"(.)\1{2,}")


class SignReader:
    """Guesses for strings as they are written, where `Guesser` takes word keys."""

    def __init__(self, vocabulary: Vocabulary, guesser: Guesser) -> None:
        self._vocabulary = vocabulary
        self._guesser = guesser
        self._lookalikes = Lookalikes(vocabulary.alphabet, vocabulary.language.code)
        self.unmasker = Unmasker(guesser.index, self._lookalikes)

    def for_word(self, word: str) -> Iterator[Guess]:
        """Guesses for a run of letters and digits, beyond the words that it spells exactly."""
        key = self._vocabulary.key(word)
        if len(key) > 1:
            yield from _dearer(self._guesser.misspelt[key], self._other_letter_cost(word))
        if not word.isascii() or not word.isalpha():
            yield from self.masked(word)
            yield from self.misspelt(word, is_whole=True)
        elif _REPEATS.search(key):
            yield from _dearer(self._slips(_REPEATS.sub(r"\1", key), True), _DISGUISED_SLIP)

    def for_halves(self, left: str, right: str) -> Iterator[Guess]:
        """Guesses for a word that a space splits, and that is misspelt or masked too."""
        joined = left + right
        yield from _dearer(self.masked(joined), _SPLIT)
        if not any(self.unmasker.words(joined)):
            yield from _dearer(self._slips(self._letters(joined), is_whole=True), _SPLIT)

    def masked(self, written: str) -> Iterator[Guess]:
        """Guesses in which each character that is no letter stands for any one letter."""
        plain = self._plain(written)
        signs = {each for each in plain if not self._lookalikes.is_letter(each)}
        if signs & _MASKS and signs - _MASKS:
            kept = "".join(each for each in plain if each in _MASKS or each not in signs)
            yield from _dearer(self._matching(kept, signs & _MASKS), _PARTED_MASK)
        yield from self._matching(plain, signs)
        if _REPEATS.search(plain):  # its letters or its masks may be drawn out
            for shorter in (_REPEATS.sub(r"\1", plain), _REPEATS.sub(r"\1\1", plain)):
                yield from _dearer(self._matching(shorter, signs), _DISGUISED_SLIP)

    def misspelt(self, written: str, is_whole: bool) -> Iterator[Guess]:
        """Guesses for a string whose look-alikes spell no known word.

        It `is_whole` if it is all that stands between two spaces, but for punctuation.
        """
        key = self._vocabulary.key(written)
        plain = self._plain(written)
        if plain != key and (not plain or plain.isalnum()):
            # Even a name is restored. Nobody mixes scripts or hides characters in one by accident.
            is_sure = bool(self._vocabulary.language.keyboard) and _mixes_scripts(written)
            yield plain, _SURE_DISGUISE if is_sure else DISGUISE
        if not has_letter(plain):
            return
        if any(self._vocabulary.is_trusted(word) for word, _ in self.unmasker.words(written)):
            return
        letters = self._letters(plain)
        if letters != key:
            further = _DISGUISED_SLIP if plain.isalpha() else _TYPED_DISGUISE
            yield from _dearer(self._slips(letters, is_whole), further)

    def _plain(self, written: str) -> str:
        return self._vocabulary.key(self._lookalikes.plain(written))

    def _other_letter_cost(self, word: str) -> float:
        plain = self._plain(word)
        if plain == self._vocabulary.key(word):
            return 0.0
        return _OTHER_LETTER if self._vocabulary.is_trusted(plain) else _OTHER_LETTER / 3

    def _matching(self, plain: str, signs: set[str]) -> Iterator[Guess]:
        pattern = "".join(WILDCARD if each in signs else each for each in plain)
        rest = pattern.strip(WILDCARD)
        if not rest or not 1 <= len(signs) <= 2:
            return
        if pattern.count(WILDCARD) > 1 and (pattern[0] == WILDCARD or plain.isalnum()):
            return
        further = 0.0 if signs <= _MASKS else len(signs) - 0.5
        if len(rest) > 2 and self._vocabulary.is_common(rest):
            further += _BESIDE_WORD
        yield from _dearer(self._guesser.masked[pattern], further)

    def _letters(self, written: str) -> str:
        """The likeliest letters of a string. There are none if it starts or ends with a mark."""
        letters = list(map(self._lookalikes.likeliest_letters, self._lookalikes.plain(written)))
        if not letters or not letters[0] or not letters[-1]:
            return ""
        return str(_REPEATS.sub(r"\1", "".join(letters)))

    def _slips(self, letters: str, is_whole: bool) -> list[Guess]:
        if len(letters) < 3 or self._vocabulary.is_common(letters):
            return []
        return self._guesser.misspelt[letters] if is_whole else self._guesser.near[letters]


def _mixes_scripts(word: str) -> bool:
    """Whether the word's characters are of several scripts. Invisible ones count as another."""
    names = (unicodedata.name(each, "") for each in unicodedata.normalize("NFC", word))
    return len({name.partition(" ")[0] for name in names} - {"DIGIT"}) > 1


def _dearer(guesses: Iterable[Guess], further: float) -> Iterator[Guess]:
    return ((words, cost + further) for words, cost in guesses)
