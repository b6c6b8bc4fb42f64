"""The letters for which a character may stand, from Unicode's data and from informal writing."""

import unicodedata
from collections.abc import Iterator

import regex
lazy from anyascii import anyascii
lazy from confusable_homoglyphs.confusables import confusables_data

from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import has_letter

Meaning = tuple[str, float]
"""What some characters stand for, which may be nothing, and the cost of reading them so."""

_SAME_LETTER = 0.1  # in another font, or with a mark on it
_CONFUSABLE = 0.2
_INFORMAL = 0.6
_TRANSLITERATED = 1.2
_SEPARATOR = 1.5
_ACCENT = 0.8  # the language's own letter, with another accent

# Shapes that people take for letters and that Unicode does not list. The likelier come first.
_SHAPES = {
    "a": "4 @ /\\ /-\\ ^ д λ ∆ ª",
    "b": "8 |3 6 ß ь ъ в б ฿",
    "c": "( < ¢ © [ { ς",
    "d": "|) ∂ đ cl",
    "e": "3 € є ε э з £ ∑ ξ",
    "f": "ƒ ph |=",
    "g": "9 6",
    "h": "# |-| н ђ",
    "i": "1 ! | ¡ l",
    "k": "|< к κ",
    "l": "1 | £ |_ ! I",
    "m": "|\\/| /\\/\\ rn м",
    "n": "|\\| /\\/ и п η π ñ й",
    "o": "0 () ° ¤ θ σ ø",
    "r": "® я г",
    "s": "5 $ § z",
    "t": "7 + † т τ",
    "u": "|_| µ μ ц v",
    "v": "\\/ √",
    "w": "\\/\\/ vv ш щ ω",
    "x": ">< × ж χ %",
    "y": "¥ ч ү",
    "z": "2",
    "а": "@",
    "б": "6",
    "в": "8",
    "з": "3",
    "и": "u",
    "о": "0",
    "п": "n",
    "ч": "4",
}
# Digits that are read aloud, as in "gr8".
_SPOKEN = {
    "en": {"1": "one", "2": "to too", "4": "for fore", "8": "ate eat ait", "&": "and"},
    "de": {"8": "acht"},
    "es": {"2": "dos"},
    "fr": {"1": "un in ien", "2": "de"},
}
_INVISIBLE = regex.compile(r"[\p{M}\p{Cf}\p{Default_Ignorable_Code_Point}[\p{Cc}--\s]]", regex.V1)
_NAMED_LETTER = regex.compile(r"(?:LATIN|INDICATOR).* (?:LETTER|CAPITAL)\b.*? ([A-Z])\b")


class Lookalikes:
    """Reads characters as the letters of one alphabet."""

    def __init__(self, alphabet: frozenset[str], code: str) -> None:
        self._alphabet = alphabet
        self._informal: dict[str, dict[str, float]] = {}
        for letter, shapes in _SHAPES.items():
            if letter in alphabet:
                for rank, shape in enumerate(shapes.split()):
                    is_letter = shape.isascii() and shape.isalpha()
                    cost = 3 * _INFORMAL if is_letter else _INFORMAL + rank / 20
                    self._informal.setdefault(shape, {})[letter] = cost
        for digit, sounds in _SPOKEN.get(code, {}).items():
            self._informal.setdefault(digit, {}).update(dict.fromkeys(sounds.split(), 1.0))
        self.drawings: dict[str, list[tuple[str, str, float]]] = {}
        """By its last character, each shape of several characters, its letter and its cost."""
        for shape, meanings in self._informal.items():
            if len(shape) > 1:
                self.drawings.setdefault(shape[-1], []).extend(
                    (shape, *m) for m in meanings.items()
                )
        self._drawing_starts = {
            shape[:size] for shape in self._informal for size in range(len(shape))
        }
        self.meanings = Memo(self._meanings)
        """Each character's meanings, the cheapest first."""

    def is_letter(self, character: str) -> bool:
        """Whether the character is one of the alphabet's, in either case."""
        return self.meanings[character][0][1] == 0

    def is_invisible(self, character: str) -> bool:
        """Whether the character takes no room of its own."""
        return self.meanings[character][0] == ("", _SAME_LETTER)

    def starts_drawing(self, text: str) -> bool:
        """Whether the text is the first strokes of a letter that is drawn with several."""
        return text in self._drawing_starts

    def likeliest_letters(self, character: str) -> str:
        """The letters that the character most likely stands for. There may be none."""
        return next((letters for letters, _ in self.meanings[character] if letters.isalpha()), "")

    def plain(self, text: str) -> str:
        """The text without invisible characters, and with each look-alike letter as its own."""
        letters = []
        for character in unicodedata.normalize("NFC", text):
            meaning, cost = self.meanings[character][0]
            is_other_letter = cost and not character.isascii() and _is_alphanumeric(character)
            letters.append(
                meaning if is_other_letter or self.is_invisible(character) else character
            )
        return "".join(letters)

    def _meanings(self, character: str) -> tuple[Meaning, ...]:
        cheapest: dict[str, float] = {}
        for letters, cost in sorted(self._all_meanings(character), key=lambda each: each[1]):
            cheapest.setdefault(letters, cost)
        return tuple(cheapest.items()) or ((character.lower(), _TRANSLITERATED),)

    def _all_meanings(self, character: str) -> Iterator[Meaning]:
        lower = character.lower()
        bare = _without_marks(character)
        yield from self._informal.get(character, self._informal.get(lower, {})).items()
        if lower in self._alphabet:
            yield character.casefold(), 0.0
            if bare != character:
                yield bare.casefold(), _ACCENT
            return
        if _INVISIBLE.match(character):
            yield "", _SAME_LETTER
            return
        if character in "'’":
            yield "'", _SAME_LETTER
        if not _is_alphanumeric(character):
            yield "", _SEPARATOR
        if bare.isascii() and bare.isdecimal():
            yield bare, _SAME_LETTER if bare != character else _TRANSLITERATED
        if character.isascii() and not character.isalpha():
            return
        for letters, cost in _unicode_meanings(character, bare):
            if letters and self._alphabet.issuperset(letters.lower()):
                yield letters.casefold(), cost


def _is_alphanumeric(character: str) -> bool:
    return character.isalnum() or has_letter(character)


def _without_marks(character: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", character) if not _INVISIBLE.match(c))


def _unicode_meanings(character: str, bare: str) -> Iterator[Meaning]:
    yield unicodedata.normalize("NFKC", character).strip("()"), _SAME_LETTER / 2
    yield bare, _SAME_LETTER
    if named := _NAMED_LETTER.search(unicodedata.name(character, "")):
        yield named[1], _SAME_LETTER * 1.5
    # Unicode lists each confusable under one prototype, so its fellows are two steps away.
    for form, cost in ((character, _CONFUSABLE), (bare, _CONFUSABLE), (bare.swapcase(), 0.9)):
        for prototype in _confusables(form):
            yield _without_marks(prototype), cost
            for fellow in _confusables(prototype):
                if len(fellow) == 1 and _without_marks(fellow) == fellow:
                    yield fellow, cost + _CONFUSABLE
    yield anyascii(character), _TRANSLITERATED


def _confusables(character: str) -> list[str]:
    # The table wraps right-to-left characters in direction marks.
    entries = confusables_data.get(character) or confusables_data.get(f"\u200e{character}\u200e")
    return [entry["c"].strip("\u200e") for entry in entries or ()]
