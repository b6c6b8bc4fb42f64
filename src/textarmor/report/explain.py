"""What the page of explanations shows."""

from collections.abc import Mapping
from typing import Any

import regex

from textarmor.core.explanation import ExplainResult

_TEXTS = 20
_CHARACTERS = 3000


def explain_view(result: ExplainResult) -> dict[str, Any]:
    """The texts that drifted most come first."""
    shares = (share for words in result.top_words.values() for share in words.values())
    return {
        "shown": sorted(result.rows, key=lambda row: -(row.drift or 0))[:_TEXTS],
        "largest_change": max([*result.gained.values(), *result.lost.values()], default=1),
        "largest_share": max(shares, default=1),
    }


def shaded(text: str, weights: Mapping[str, float]) -> list[tuple[str, float, float]]:
    """The text in pieces, each with its weight and that weight's share of the largest."""
    largest = max(map(abs, weights.values()), default=0) or 1
    pieces = regex.split(r"(\w+)", text[:_CHARACTERS] + " […]" * (len(text) > _CHARACTERS))
    return [(piece, (weight := weights.get(piece, 0.0)), weight / largest) for piece in pieces]
