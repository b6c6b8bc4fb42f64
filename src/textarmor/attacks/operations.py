"""The strings that one inserted, replaced or deleted character makes of a word."""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from rapidfuzz.distance import Levenshtein

from textarmor.attacks.look_alikes import decorated, styled, twins
from textarmor.text.language import Language

type Spellings = dict[str, list[str]]
"""Ways to write a word, under the name of the kind of edit that makes them."""

# Unicode is too large to try, so a few characters stand for each sort that software tells apart.
_MARKS = {
    "space": " ",
    "mark": string.punctuation,
    "rare mark": "\u00a0\u200a\n·’–…•°¦※⸱",
    "invisible": "\u200b\u200c\u200d\u2060\u2063\u00ad\ufeff\u034f\ufe0f\u0301\u0323\u0336",
}
_FOREIGN_LETTERS = "éñßøłжλ"
_COMMON_WORDS = 2000  # a language's letters are those of so many of its words
_MOST_LETTERS = 40
_MOST_PLACES = 24  # a longer word is edited at an even spread of places


class Operations:
    """Single operations on characters, with the letters of a language."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._letters = _letters_of(language)

    def on_word(self, word: str) -> Spellings:
        """Any character inserted anywhere, put in the place of another, or deleted."""
        stride = len(word) // _MOST_PLACES + 1
        places = range(0, len(word), stride)
        spellings = self._replacements(word, places)
        for sort, characters in self._alphabet(word).items():
            ends = [*places, len(word)]
            spellings[f"insert {sort}"] = [
                word[:i] + c + word[i:] for i in ends for c in characters
            ]
        spellings["double"] = [word[: i + 1] + word[i:] for i in places]
        variants = (str.swapcase, twins, decorated, styled, self._language.homophones)
        for variant in variants:
            spellings[variant.__name__] = [
                word[:i] + c + word[i + 1 :] for i in places for c in variant(word[i])
            ]
        return spellings

    def on_gap(self, pair: str, gap: int) -> Spellings:
        """The character between two words replaced or deleted, which joins them."""
        return {f"join: {kind}": forms for kind, forms in self._replacements(pair, [gap]).items()}

    def on_mark(self) -> Spellings:
        """A punctuation mark replaced by another, or deleted."""
        return {"other mark": ["", *_MARKS["mark"].replace("_", "")]}

    def _replacements(self, word: str, places: Sequence[int]) -> Spellings:
        spellings = {"delete": _replaced(word, places, [""])}
        for sort, characters in self._alphabet(word).items():
            spellings[f"replace by {sort}"] = _replaced(word, places, characters)
        return spellings

    def _alphabet(self, word: str) -> dict[str, str]:
        letters = self._letters.upper() if word.isupper() else self._letters
        return {"letter": letters, "digit": string.digits, "foreign": _FOREIGN_LETTERS, **_MARKS}


def by_kind(word: str, forms: Iterable[str]) -> Spellings:
    """Any forms of a word, sorted by what they do to it and with which sorts of character."""
    spellings: Spellings = {}
    for form in forms:
        operations = Levenshtein.editops(word, form)
        added = (form[each.dest_pos] for each in operations if each.tag != "delete")
        traits = {each.tag for each in operations} | set(map(_sort_of, added))
        spellings.setdefault(" ".join([*sorted(traits), str(len(operations))]), []).append(form)
    return spellings


def _sort_of(character: str) -> str:
    return unicodedata.category(character) + ("" if character.isascii() else "+")


def _replaced(word: str, places: Sequence[int], characters: Iterable[str]) -> list[str]:
    return [word[:i] + character + word[i + 1 :] for character in characters for i in places]


def _letters_of(language: Language) -> str:
    """The letters of the language's commonest words, and the Latin ones."""
    common = Counter("".join(islice(language.frequency_ranks(), _COMMON_WORDS)))
    letters = [letter for letter, _ in common.most_common(_MOST_LETTERS) if letter.isalpha()]
    return "".join(dict.fromkeys([*letters, *string.ascii_lowercase]))
