"""Figures and users' text, as they are shown to a reader."""

import regex

from textarmor.core.records import Figures

_UNPRINTABLE = regex.compile(r"(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: object) -> str:
    """The text with control codes and direction overrides written as harmless escapes."""
    return str(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text)))


def percent(value: float | None) -> str:
    """A share as a percentage."""
    return "n/a" if value is None else f"{value:.1%}"


def number(value: float | None, digits: int = 3) -> str:
    """A figure with `digits` digits after the point."""
    return "n/a" if value is None else f"{value:.{digits}f}"


def bounds(figures: Figures, name: str, as_percent: bool = True) -> str:
    """The interval of the figure called `name`, or an empty string if it has none."""
    if name not in figures.intervals:
        return ""
    low, high = figures.intervals[name]
    if as_percent:
        return f"{low * 100:.0f}–{high * 100:.0f}%"
    return f"{low:.2f} to {high:.2f}"


def count(amount: int, noun: str) -> str:
    """An amount with its noun, such as "1 row" or "2,000 rows"."""
    return f"1 {noun}" if amount == 1 else f"{amount:,} {noun}s"


def points(change: float | None) -> str:
    """A change in a rate, in percentage points."""
    if change is None:
        return "n/a"
    return f"{change * 100:+z.1f}".replace("-", "−")
