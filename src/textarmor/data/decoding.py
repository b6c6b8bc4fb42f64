"""From a file's bytes to text."""

import re
from typing import NamedTuple

import chardet

from textarmor.core.errors import InputError

_CP1252 = "Windows-1252"
# Encodings that are never guessed, since one row of plain ASCII can look like any of them.
_ESCAPED = (
    "utf-7",
    "hz-gb-2312",
    "iso-2022-jp",
    "iso2022-jp-2004",
    "iso2022-jp-ext",
    "iso-2022-kr",
)
# Encodings that are never guessed, since they are rare and read cp1252's symbols as letters.
_RARE = ("hp-roman8", "cp775", *(f"iso8859-{part}" for part in (3, 4, 10, 14, 15, 16)))
# A guess of one of these is refused, since chardet confuses them however confident it is.
_MAC_AND_DOS = ("mac", "cp437", "cp85", "ibm85")
_MIN_CONFIDENCE = 0.25
_CLOSE = 0.85  # an encoding with this share of the best confidence is about as likely
_PASSAGE = re.compile(rb'[^\r\n"]+')
_WESTERN = re.compile(r"[\0-\x7f\xa0-\xff\u2010-\u27bf\ufe0f\U0001f000-\U0001faff]+")
_TOO_MANY_FOR_CHANCE = 8  # this many non-ASCII characters are not valid UTF-8 by accident


class Decoded(NamedTuple):
    """A file as text."""

    content: str
    encoding: str
    """The encoding in which the file was read."""
    inferred: bool = False
    """Whether the encoding was guessed from the letters that the file holds."""


def decode(name: str, data: bytes, encoding: str | None = None) -> Decoded:
    """A file's bytes as text: in the given encoding, or else in the one that they clearly have."""
    if encoding:
        return Decoded(_as_text(name, data, encoding), encoding)
    best, *rest = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        prefer_superset=True,
        exclude_encodings=_ESCAPED + _RARE,
    )
    encoding = best["encoding"] or "utf-8"
    content = _as_text(name, data, encoding)
    if encoding.lower().startswith("utf") or content.isascii():
        return Decoded(content, encoding)
    _refuse_mixed(name, data)
    # A few accents fit many encodings about as well, and cp1252 is by far the commonest of them.
    close = [each["encoding"] for each in rest if each["confidence"] >= _CLOSE * best["confidence"]]
    if _CP1252 in close or content == data.decode(_CP1252, "replace"):
        return Decoded(_as_text(name, data, _CP1252), _CP1252, inferred=True)
    if best["confidence"] < _MIN_CONFIDENCE or encoding.lower().startswith(_MAC_AND_DOS):
        raise InputError(
            f"Cannot tell the encoding of {name}. It is not UTF-8, and may be {encoding}. "
            "Name it with --encoding, or save the file as UTF-8."
        )
    return Decoded(content, encoding, inferred=True)


def _as_text(name: str, data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding cannot be {encoding!r}. Try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"Line {_line_at(data, error.start)} of {name} is not {encoding}. "
            "Mend that line, or name the file's --encoding."
        ) from None


def _refuse_mixed(name: str, data: bytes) -> None:
    """Refuses a file of which only a part is UTF-8, since no one encoding reads it."""
    in_utf8: list[re.Match[bytes]] = []
    others: list[int] = []
    for passage in _PASSAGE.finditer(data):
        if passage[0].isascii():
            continue
        is_valid_utf8 = passage[0].decode(errors="ignore").encode() == passage[0]
        if is_valid_utf8:
            in_utf8.append(passage)
        else:
            others.append(passage.start())
    if len(in_utf8) < len(others):  # a minority may be valid UTF-8 by accident
        in_utf8 = [passage for passage in in_utf8 if _is_really_utf8(passage[0].decode())]
    if in_utf8 and others:
        raise InputError(
            f"{name} mixes encodings: line {_line_at(data, in_utf8[0].start())} is UTF-8, and "
            f"line {_line_at(data, others[0])} is not. Save all of it as UTF-8, or name its "
            "--encoding if it has only one."
        )


def _is_really_utf8(text: str) -> bool:
    """Whether a passage is really UTF-8. Another encoding's bytes can spell a few odd signs."""
    non_ascii = sum(not character.isascii() for character in text)
    return non_ascii >= _TOO_MANY_FOR_CHANCE or bool(_WESTERN.fullmatch(text))


def _line_at(data: bytes, position: int) -> int:
    return 1 + max(data.count(ending, 0, position) for ending in (b"\n", b"\r"))
