"""Figures and users' text, as they are shown to a reader."""

import regex

from textarmor.core.records import Figures

_UNPRINTABLE = regex.compile(r"(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: object) -> str:
    """Control codes and direction overrides spelt out, so that they cannot act."""
    return str(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text)))


def percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{value:.{digits}f}"


def bounds(figures: Figures, name: str, as_percent: bool = True) -> str:
    """A figure's interval, or nothing if it has none."""
    if name not in figures.intervals:
        return ""
    low, high = figures.intervals[name]
    return f"{low * 100:.0f}–{high * 100:.0f}%" if as_percent else f"{low:.2f} to {high:.2f}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def points(change: float | None) -> str:
    """A change in a rate, in percentage points."""
    return (
        "n/a"
        if change is None
        else f"{change * 100:+.1f}".replace("-0.0", "+0.0").replace("-", "−")
    )
