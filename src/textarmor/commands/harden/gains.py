"""Whether a defense leaves more attacked rows right, without review, than its baselines do."""

from collections.abc import Mapping

from scipy.special import bdtr

from textarmor.commands.harden.result import (
    NO_FALSE_LABEL,
    DefenseComparison,
    Ending,
    Gain,
    Scorecard,
)

_SIGNIFICANCE = 0.05
_BASELINES = ("standard", "threshold")

type _Endings = Mapping[int, Ending]


def gains(versions: Mapping[str, Scorecard]) -> list[Gain]:
    """The defended version against each baseline, on all rows and on those of each class."""
    defended = versions.get("guarded") or versions["hardened"]
    return [
        _gain(baseline, versions[baseline].endings, defended.endings, label)
        for label in (None, *defended.per_class)
        for baseline in _BASELINES
        if baseline in versions
    ]


def _gain(baseline: str, before: _Endings, after: _Endings, label: str | None) -> Gain:
    right_before = _right_rows(before, label)
    right_after = _right_rows(after, label)
    # An error of the baseline shows nothing about it, so that row is no win.
    unresolved = {row for row, ending in before.items() if ending.end == "unresolved"}
    won = len((right_after & before.keys()) - right_before - unresolved)
    lost = len(right_before - right_after)
    return Gain(baseline=baseline, label=label, won=won, lost=lost, p_value=_sign_test(won, lost))


def gains_within_budget(comparison: DefenseComparison) -> bool:
    """Whether clearly more rows end right under the attacks that keep the word budget."""
    before = comparison.versions["standard"].budget_endings
    gain = _gain("standard", before, comparison.defended.budget_endings, None)
    return gain.p_value < _SIGNIFICANCE and not comparison.maybe_seen


def false_label_gain(before: set[int], after: set[int]) -> Gain:
    """Compare the clean rows that get a false label `before` the defense with those `after` it."""
    won = len(before - after)
    lost = len(after - before)
    return Gain(
        baseline="standard", label=NO_FALSE_LABEL, won=won, lost=lost, p_value=_sign_test(won, lost)
    )


def _right_rows(endings: _Endings, label: str | None) -> set[int]:
    return {
        row
        for row, ending in endings.items()
        if ending.end == "right" and (label is None or ending.has_class(label))
    }


def _sign_test(more: int, fewer: int) -> float:
    """The one-sided p-value of `more` against `fewer`, if each row went either way by chance."""
    return float(bdtr(fewer, more + fewer, 0.5))


def weakest_class(card: Scorecard) -> str | None:
    """The class with the lowest share of rows that end right. One without rows is the weakest."""

    def share_right_then_rows(label: str) -> tuple[float, int]:
        return card.per_class[label].right or 0, card.per_class[label].rows

    return min(card.per_class, key=share_right_then_rows, default=None)


def shortfall(comparison: DefenseComparison) -> Gain | None:
    """The first comparison that the defense fails, if any.

    It must clearly gain on all rows and in its weakest class, and clearly lose in no class.
    """
    required = (None, weakest_class(comparison.defended))
    for gain in comparison.gains:
        if gain.label in required and gain.p_value >= _SIGNIFICANCE:
            return gain
        if _sign_test(gain.lost, gain.won) < _SIGNIFICANCE:
            return gain
    return None


def clearly_better(comparison: DefenseComparison) -> bool:
    """Whether the audit is evidence that the defense helps."""
    return bool(comparison.gains) and not comparison.maybe_seen and shortfall(comparison) is None
