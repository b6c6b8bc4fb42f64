"""Proposers that change the characters of a word."""

from collections.abc import Iterator
from math import ceil

from textarmor.text.language import Language
from textarmor.text.languages.english import ENGLISH
from textarmor.text.words import graphemes

# Each group is a Latin letter, then Cyrillic, Greek, Armenian or phonetic letters of its shape.
_SHAPES = """aаɑ bЬ cсϲ dԁ eе gɡ hһ iіı jј kκ lӏ nո oоο pрρ qԛ rг sѕ uυս vν wԝ xх yу zᴢ
    AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ NΝ OОΟ PРΡ SЅ TТΤ XХΧ YΥ ZΖ"""
LOOK_ALIKES = {char: group.replace(char, "") for group in _SHAPES.split() for char in group}
INVISIBLES = "\u200b\u2060\u00ad"  # zero-width space, word joiner, soft hyphen

# Saved guards undo these and the look-alikes, so neither table may change.
LEET = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7", "l": "1", "g": "9", "b": "8"}

_LEET_VOWELS = frozenset("aeio")
_SEPARATORS = " .-"
_MOST_PLACES = 16


def typos(word: str, language: Language = ENGLISH) -> tuple[str, ...]:
    """Two letters swapped, one dropped or doubled, or a wrong key, accent or homophone."""
    letters = graphemes(word)
    # Of typos that a model reads alike the first is taken, and an inner one is easiest to read.
    places = sorted(_places(len(letters)), key=lambda place: place == 0)
    slips = (slip for place in places for slip in _slips_at(letters, place, language))
    return tuple(slip for slip in dict.fromkeys(slips) if slip and slip != word)


def _slips_at(letters: list[str], place: int, language: Language) -> Iterator[str]:
    head, letter, tail = _cut(letters, place)
    if not letter[0].isalnum():
        return
    if tail:
        following = letters[place + 1]
        yield head + following + letter + tail.removeprefix(following)
    yield head + tail
    yield head + letter + letter + tail
    for variant in language.accent_variants.get(letter, "") + language.homophones(letter):
        yield head + variant + tail
    for key in language.neighbouring_keys.get(letter, ""):
        yield head + key + tail
        yield head + letter + key + tail


def homoglyphs(word: str) -> tuple[str, ...]:
    """One letter as a look-alike from another script, or an invisible character between two."""
    letters = graphemes(word)
    forms: list[str] = []
    for place in _places(len(letters)):
        head, letter, tail = _cut(letters, place)
        forms += [head + twin + tail for twin in LOOK_ALIKES.get(letter, "")]
        if tail:
            forms += [head + letter + mark + tail for mark in INVISIBLES]
    return tuple(forms)


def disguises(word: str) -> tuple[str, ...]:
    """Leetspeak for one letter or for all vowels, and the letters set apart."""
    letters = graphemes(word)
    if len(letters) < 3 or not word[0].isalpha():
        return ()
    forms = []
    for place in _places(len(letters)):
        head, letter, tail = _cut(letters, place)
        forms += [head + sign + tail for sign in LEET.get(letter.lower(), "")]
    forms.append("".join(map(_vowel_in_leet, letters)))
    forms += [separator.join(letters) for separator in _SEPARATORS]
    return tuple(form for form in dict.fromkeys(forms) if form != word)


def _vowel_in_leet(letter: str) -> str:
    return LEET[letter.lower()][0] if letter.lower() in _LEET_VOWELS else letter


def _places(length: int) -> range:
    """Every place in an ordinary word, and an even spread of them in a very long one."""
    return range(0, length, ceil(length / _MOST_PLACES))


def _cut(letters: list[str], place: int) -> tuple[str, str, str]:
    """The text before a place, the letter at it, and the text after it."""
    return "".join(letters[:place]), letters[place], "".join(letters[place + 1 :])
