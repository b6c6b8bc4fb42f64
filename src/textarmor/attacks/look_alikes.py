"""Unicode's look-alikes of letters, and the plain letters that a reader sees in them."""

import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cache
from string import ascii_letters

import regex

from textarmor.attacks.characters import LOOK_ALIKES

_MATHEMATICAL = (
    *("BOLD", "ITALIC", "BOLD ITALIC", "SCRIPT", "BOLD SCRIPT", "FRAKTUR", "BOLD FRAKTUR"),
    *("DOUBLE-STRUCK", "MONOSPACE", "SANS-SERIF", "SANS-SERIF BOLD", "SANS-SERIF ITALIC"),
    "SANS-SERIF BOLD ITALIC",
)
_ALPHABET_NAMES = (
    *(f"MATHEMATICAL {style} {{case}} {{letter}}" for style in _MATHEMATICAL),
    "FULLWIDTH LATIN {case} LETTER {letter}",
    "CIRCLED LATIN {case} LETTER {letter}",
    "PARENTHESIZED LATIN {case} LETTER {letter}",
    "SQUARED LATIN CAPITAL LETTER {letter}",
    "NEGATIVE CIRCLED LATIN CAPITAL LETTER {letter}",
    "NEGATIVE SQUARED LATIN CAPITAL LETTER {letter}",
    "LATIN LETTER SMALL CAPITAL {letter}",
    "MODIFIER LETTER {case} {letter}",
)
_LATIN_BLOCKS = (*range(0xC0, 0x2B0), *range(0x1D00, 0x1F00))
_DECORATED = regex.compile(r"LATIN (SMALL|CAPITAL) LETTER ([A-Z]) WITH (?!SMALL)")
# Each group is a Latin letter, then letters of its shape that `LOOK_ALIKES` lacks.
_MORE_SHAPES = """aα bƅᏏ cⲥ dⅾ eεєҽ fϝ gց hհ iιⅰɩ jϳ kк lⅼǀ mмⅿ nηп oσօⲟ pⲣ qզ rⲅ sꜱ tτт uμц vѵⅴ
    wωшѡ xχⅹ yγү AᎪꓮ BᏴꓐ CᏟꓚ DᎠꓓ EᎬꓰ Fꓝ GᏀꓖ HᎻꓧ Iꓲ JᎫꓙ KᏦꓗ LᏞꓡ MᎷꓟ Nꓠ Oꓳ PᏢꓑ RᎡꓣ SᏚꓢ TᎢꓔ Uꓴ
    VᏙꓦ WᎳꓪ Xꓫ Yꓬ ZᏃꓜ"""
_UNSEEN = regex.compile(r"[\p{Cf}\p{Inherited}]")  # invisible characters, and accents


@cache
def alphabets() -> tuple[dict[int, str], ...]:
    """A table for `str.translate` into each whole alphabet, such as the bold or the circled one."""
    return tuple(map(_alphabet, _ALPHABET_NAMES))


def _alphabet(name: str) -> dict[int, str]:
    table = {}
    for letter in ascii_letters:
        case = "SMALL" if letter.islower() else "CAPITAL"
        with suppress(KeyError):  # some alphabets lack a few letters
            table[ord(letter)] = unicodedata.lookup(name.format(case=case, letter=letter.upper()))
    return table


@cache
def _other_scripts() -> dict[str, str]:
    twins = defaultdict(str, LOOK_ALIKES)
    for group in _MORE_SHAPES.split():
        twins[group[0]] += group[1:]
    return dict(twins)


@cache
def _decorated() -> dict[str, str]:
    forms = defaultdict[str, str](str)
    for character in map(chr, _LATIN_BLOCKS):
        if match := _DECORATED.match(unicodedata.name(character, "")):
            forms[match[2].lower() if match[1] == "SMALL" else match[2]] += character
    return dict(forms)


def twins(letter: str) -> str:
    """The letters of other scripts that have this letter's shape."""
    return _other_scripts().get(letter, "")


def decorated(letter: str) -> str:
    """A Latin letter with each accent, hook or stroke that Unicode has for it."""
    return _decorated().get(letter, "")


def styled(letter: str) -> str:
    """A Latin letter in each of the `alphabets`."""
    return "".join(alphabet.get(ord(letter), "") for alphabet in alphabets())


@cache
def _to_plain() -> dict[int, str]:
    return {
        ord(other): letter
        for letter in ascii_letters
        for other in twins(letter) + decorated(letter) + styled(letter)
    }


def plain(text: str) -> str:
    """The text in lower case, with Latin letters for look-alikes, and without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFD", text.translate(_to_plain()))
    visible: str = _UNSEEN.sub("", decomposed)
    return visible.translate(_to_plain()).lower()
