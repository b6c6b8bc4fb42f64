"""How 100 attacked texts end."""

from collections import Counter
from collections.abc import Mapping

from textarmor.commands.harden.result import Ending

END_TITLES = {
    "right": "right",
    "in_review": "in review",
    "wrongly_accepted": "wrong",
    "unresolved": "untested",
}


def of_hundred(endings: Mapping[int, Ending]) -> dict[str, int]:
    """Each end's count among 100 rows, by its title. The largest remainders are rounded up."""
    counts: Counter[str] = Counter(ending.end for ending in endings.values())
    exact = {title: 100 * counts[end] / len(endings) for end, title in END_TITLES.items()}
    rounded = {title: int(share) for title, share in exact.items()}
    by_remainder = sorted(exact, key=lambda title: rounded[title] - exact[title])
    for title in by_remainder[: 100 - sum(rounded.values())]:
        rounded[title] += 1
    return rounded


def in_words(endings: Mapping[int, Ending]) -> str:
    """Such as "62 right, 20 in review and 18 wrong". Only the first is named if it is 0."""
    counts = of_hundred(endings).items()
    *first, last = (f"{count} {title}" for title, count in counts if count or title == "right")
    return f"{', '.join(first)} and {last}" if first else last
