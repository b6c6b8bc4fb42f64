"""A text cut into the pieces from which readings are put together."""

import gzip
import unicodedata
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import regex
lazy import langcodes
lazy import msgpack
lazy from wordfreq.preprocess import preprocess_text

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_HIDDEN = r"\p{M}\p{Cf}\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1b\x7f"
_BRACKETED = "⒜-⒵🄐-🄩"  # Unicode does not count these letters as alphabetic
_VISIBLE = rf"\p{{Alphabetic}}\p{{N}}{_BRACKETED}"
_LETTERS = rf"[[{_VISIBLE}{_HIDDEN}]--[{_UNSPACED}]]+"
_PIECE = regex.compile(
    r"(?P<address>(?:https?://|www\.)[!-~]{4,}|[\w.+-]{1,64}@[\w-]{1,64}\.[a-z][\w.]+"
    r"|&\w{2,6};|&?#\d+;|</?[a-z]{1,6}/?>)"
    r"|(?P<handle>(?<![\w@#])[@#][A-Za-z_][A-Za-z0-9_]{1,40}\b)"
    rf"|(?P<character>[{_UNSPACED}])"
    rf"|(?P<word>{_LETTERS}(?:['’.-]{_LETTERS}){{0,3}})"
    r"|(?P<flags>\p{Regional_Indicator}+)"
    r"|(?P<emoji>[\p{Extended_Pictographic}\p{Emoji_Modifier}]"
    r"[\p{M}\p{Emoji_Modifier}\u200d\U000e0020-\U000e007f]*)"
    r"|(?P<mark>(?P<same>[^\s\x1c-\x1f])(?P=same)*)",
    regex.VERSION1,
)
_LETTER = regex.compile(rf"[\p{{Alphabetic}}\p{{Regional_Indicator}}{_BRACKETED}]")
_PART = regex.compile(r"(?P<mark>['’.-])|(?P<word>[^'’.-]+)")
_NUMBER = regex.compile(r"[\d.'’-]+")


class Kind(Enum):
    """What a piece is."""

    WORD = auto()
    """A run of letters, digits and invisible characters."""
    CHARACTER = auto()
    """One character of a script that is written without spaces."""
    NUMBER = auto()
    MARK = auto()
    """A punctuation mark or a symbol, or a run of the same one."""
    EMOJI = auto()
    FLAGS = auto()
    """The letters of which flags are made. They can spell a word too."""
    HANDLE = auto()
    """Such as "@name" and "#topic"."""
    ADDRESS = auto()
    """A link, an email address or markup, which is never changed."""


class Piece(NamedTuple):
    """A piece where it stands in a text."""

    text: str
    start: int
    end: int
    kind: Kind


def cut(text: str, is_whole: Callable[[str], bool]) -> list[Piece]:
    """The pieces of a text. A word such as "don't" or "e-mail" is one piece if it `is_whole`."""
    return list(_pieces(text, is_whole))


def _pieces(text: str, is_whole: Callable[[str], bool]) -> Iterator[Piece]:
    for match in _PIECE.finditer(text):
        written = match[0]
        if (
            match.lastgroup != "word"
            or written.isalpha()
            or _NUMBER.fullmatch(written)
            or is_whole(written)
        ):
            yield _piece(match, 0)
        else:
            yield from (_piece(part, match.start()) for part in _PART.finditer(written))


def _piece(match: regex.Match[str], offset: int) -> Piece:
    written = match[0]
    kind = Kind[match.lastgroup.upper()]
    if kind is Kind.WORD and not written.isalpha() and _NUMBER.fullmatch(written):
        kind = Kind.NUMBER
    return Piece(written, offset + match.start(), offset + match.end(), kind)


def has_letter(text: str) -> bool:
    """Whether the text holds a letter, in any font."""
    return bool(_LETTER.search(text))


def word_key(word: str, code: str) -> str:
    """The word as the word lists of a language hold it. A disguise stays in it."""
    if word.isascii():
        return word.lower()
    word = word.replace("’", "'")
    if code == "zh":
        return word.lower().translate(_simplified())
    is_styled = not unicodedata.is_normalized("NFKC", unicodedata.normalize("NFC", word))
    if is_styled or ("ß" in word and code != "de"):
        return word.lower()
    return str(preprocess_text(word, langcodes.get(code)))


@cache
def _simplified() -> dict[int, str]:
    """The simplified form of each traditional Chinese character, as wordfreq's table has them."""
    packed = (files("wordfreq") / "data/_chinese_mapping.msgpack.gz").read_bytes()
    return dict(msgpack.unpackb(gzip.decompress(packed), strict_map_key=False))


def mark_key(text: str, mark: Piece) -> str:
    """The mark between two signs that say what touches it: "a" for a letter or digit, else " "."""
    before = text[mark.start - 1 : mark.start]
    after = "a" if mark.kind is Kind.HANDLE else text[mark.end : mark.end + 1]
    return f"{'a' if before.isalnum() else ' '}{mark.text[0]}{'a' if after.isalnum() else ' '}"
