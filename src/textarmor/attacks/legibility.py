"""Whether a reader can still tell which word a respelling stands for."""

from collections.abc import Sequence

import regex
from rapidfuzz.distance import LCSseq

from textarmor.attacks.characters import LEET
from textarmor.attacks.look_alikes import plain
from textarmor.core.edits import Candidate
from textarmor.text.language import Language
from textarmor.text.segmentation import UNSPACED
from textarmor.text.words import Word

_SHORTEST_GUESSABLE = 3  # letters; a shorter word cannot be told once it has lost one
_FROM_LEET = str.maketrans({sign: a for a, signs in reversed(LEET.items()) for sign in signs})
_PIECE = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_OUTER_MARKS = regex.compile(r"^[^\p{L}\p{M}\p{N}]+|[^\p{L}\p{M}\p{N}]+$")
_STRETCH = regex.compile(r"(.)\1{2,}")
_PLAIN_STOP = regex.compile(r"(?<![\d\p{P}\p{S}])[.,;](?![\d\p{P}\p{S}])")


class Legibility:
    """The language rule of the attacks that respell words freely."""

    def __init__(self, language: Language) -> None:
        self._language = language

    def __call__(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """Of marks, only a lone stop or comma may change: others make emoticons and amounts."""
        if any(map(str.isalpha, word.text)):
            return [form for form in options if self._is_legible(word.text, form)]
        return options if _PLAIN_STOP.match(word.source, word.start) else ()

    def _is_legible(self, word: str, form: str) -> bool:
        if self._spells_another_word(word, form) or self._adds_negation(word, form):
            return False
        if UNSPACED.search(word) and self._adds_word(word, form):
            return False
        old = _letters(word)
        new = _letters(form)
        pieces = form.lower().split()
        is_split = len(pieces) > len(word.split())
        if old == new:  # as "the rapist" is, for "therapist"
            return not (is_split and all(map(self._is_listed, pieces)))
        if is_split and any(map(self._is_listed, pieces)):
            return False
        lost = len(old) - LCSseq.similarity(old, new)
        if len(word) < _SHORTEST_GUESSABLE:
            return not lost or self._sounds_the_same(word, form)
        return 2 * lost <= len(old)

    def _spells_another_word(self, word: str, form: str) -> bool:
        """As it stands, or as a reader sees it through look-alikes, leetspeak and stretching."""
        bare = _OUTER_MARKS.sub("", form)
        seen = plain(bare)
        readings = {seen, seen.translate(_FROM_LEET), _STRETCH.sub(r"\1\1", seen)}
        if plain(word) in readings:
            readings.clear()
        others = {bare.lower(), *readings} - {word.lower()}
        return not all(self._language.reads_as_slip(word, other) for other in others)

    def _adds_negation(self, word: str, form: str) -> bool:
        is_negation = self._language.is_negation
        return any(map(is_negation, _PIECE.findall(form))) and not is_negation(word)

    def _adds_word(self, word: str, form: str) -> bool:
        """In a script without spaces, a new character or a digit is read as a word of its own."""
        known = word + "".join(map(self._language.homophones, word))
        return any(new.isdigit() or UNSPACED.match(new) for new in form if new not in known)

    def _is_listed(self, piece: str) -> bool:
        """Whether a piece of a split word is a word itself. Most short strings are listed."""
        if len(piece) < _SHORTEST_GUESSABLE:
            return piece in self._language.function_words
        return self._language.is_word(piece)

    def _sounds_the_same(self, word: str, form: str) -> bool:
        return len(word) == len(form) and all(
            new in old + self._language.homophones(old) for old, new in zip(word, form, strict=True)
        )


def _letters(text: str) -> str:
    return "".join(_PIECE.findall(plain(text)))


def damage(word: str, form: str) -> float:
    """How much harder a form is to read: 0 if it shows the word's letters and no others."""
    old = _letters(word)
    new = _letters(form)
    if old == new:
        return 0.0
    kept = LCSseq.similarity(old, new)
    lost = len(old) - kept
    added = len(set(new) - set(old)) + 0.2 * (len(new) > kept)
    return (2 * lost + added + (old[:1] != new[:1])) / (len(old) or 1)


def ease_of_reading(text: str, candidate: Candidate) -> float:
    """The preference among successes of the attacks that respell words."""
    return -sum(damage(text[edit.start : edit.end], edit.new) for edit in candidate)
