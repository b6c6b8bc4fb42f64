"""Texts in pieces, so that a page can mark their words and characters."""

import unicodedata
from collections.abc import Mapping

import regex


def disguises(new: str, old: str) -> list[tuple[str, str | None]]:
    """Each character of a replacement, with its Unicode name if the eye would miss it."""
    return [
        (char, None)
        if char.isascii() or char in old or char == "…"
        else (
            "·" if unicodedata.category(char) == "Cf" else char,
            unicodedata.name(char, "").lower(),
        )
        for char in new
    ]


_CHARACTERS = 3000


def shaded(text: str, weights: Mapping[str, float]) -> list[tuple[str, float, float]]:
    """The text in pieces, each with its weight and that weight's share of the largest."""
    largest = max(map(abs, weights.values()), default=0) or 1
    pieces = regex.split(r"(\w+)", text[:_CHARACTERS] + " […]" * (len(text) > _CHARACTERS))
    return [(piece, (weight := weights.get(piece, 0.0)), weight / largest) for piece in pieces]
