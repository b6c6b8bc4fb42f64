"""Texts in pieces, so that a page can mark their words and characters."""

import unicodedata
from collections.abc import Mapping

import regex

_CHARACTERS = 3000


def disguises(new: str, old: str) -> list[tuple[str, str | None]]:
    """Each character of a replacement, with its Unicode name if the eye would miss it."""
    pieces: list[tuple[str, str | None]] = []
    for char in new:
        if char.isascii() or char in old or char == "…":
            pieces.append((char, None))
        else:
            invisible = unicodedata.category(char) == "Cf"
            pieces.append(("·" if invisible else char, unicodedata.name(char, "").lower()))
    return pieces


def shaded(text: str, weights: Mapping[str, float]) -> list[tuple[str, float, float]]:
    """The text in pieces, each with its weight and that weight's share of the largest."""
    largest = max(map(abs, weights.values()), default=0) or 1
    if len(text) > _CHARACTERS:
        text = f"{text[:_CHARACTERS]} […]"
    weighed = [(piece, weights.get(piece, 0.0)) for piece in regex.split(r"(\w+)", text)]
    return [(piece, weight, weight / largest) for piece, weight in weighed]
