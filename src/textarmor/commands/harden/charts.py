"""The charts that set a hardened model against the standard one."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from textarmor.commands.harden.gains import clearly_better
from textarmor.commands.harden.hundred import of_hundred
from textarmor.commands.harden.result import (
    VERSIONS,
    DefenseComparison,
    Detection,
    GuardFigures,
    HardenResult,
    Scorecard,
)
from textarmor.commands.harden.verdict import (
    caveats,
    comparison_verdict,
    headline,
    how_to_use,
    milliseconds,
)
from textarmor.commands.train.charts import loss_view
from textarmor.pages.charts import GREY, chart, colour, percent_axis

_FEWEST_ATTACKS = 10  # a ROC curve of fewer attacked texts means too little to show
_DETECTION_TITLES = {
    "standard": "Plain weights, bare attacks",
    "hardened": "Hardened weights, bare attacks",
    "guarded": "Hardened weights, attacks that know the guard",
}


def harden_view(result: HardenResult) -> dict[str, object]:
    """What report.html shows, besides the result."""
    view = {"comparison": None, "use": how_to_use(result, "this folder"), **loss_view(result.rows)}
    if result.comparison is None:
        return view
    return view | {
        "comparison": comparison_view(result.comparison),
        "answer": _answer_view(result.comparison),
    }


def _answer_view(comparison: DefenseComparison) -> dict[str, object]:
    """What the page opens with."""
    before = comparison.versions["standard"]
    after = comparison.defended
    endings = {
        "Under the worst of all attacks": (before.endings, after.endings),
        "Within the word budget, with no added text": (before.budget_endings, after.budget_endings),
    }
    return {
        "headline": headline(comparison),
        "before": before,
        "after": after,
        "hundreds": {
            title: {"Before": of_hundred(old), "After": of_hundred(new)}
            for title, (old, new) in endings.items()
            if old and new
        },
        "times": [milliseconds(time) for time in comparison.times or ()],
        "caveats": " ".join(caveats(comparison)),
    }


def comparison_view(comparison: DefenseComparison) -> dict[str, object]:
    """What comparison.html shows."""
    return {
        **dict(comparison),
        "versions": {title: comparison.versions[name] for name, title in comparison.titles.items()},
        "names": comparison.titles,
        "fewest_attacks": _FEWEST_ATTACKS,
        "detections": _DETECTION_TITLES,
        "verdict": comparison_verdict(comparison),
        "better": clearly_better(comparison),
        "charts": _charts(comparison),
    }


def _in_order(comparison: DefenseComparison) -> dict[str, Scorecard]:
    return {name: comparison.versions[name] for name in VERSIONS if name in comparison.versions}


def _charts(comparison: DefenseComparison) -> dict[str, str]:
    charts: dict[str, str] = {}
    if comparison.versions["standard"].families:
        charts["Accuracy by attack family"] = chart(partial(_families, comparison))
    if guard := comparison.guard:
        detections = {
            name: detection
            for name, detection in guard.detection.items()
            if detection.attacks >= _FEWEST_ATTACKS
        }
        if detections:
            charts["Detecting confident attacks"] = chart(partial(_roc, detections))
        charts["Consensus against estimated radius"] = chart(partial(_scatter, guard))
        charts["Radius coverage"] = chart(partial(_coverage, guard))
    return charts


def _families(comparison: DefenseComparison, axes: Axes) -> None:
    versions = _in_order(comparison)
    families = list(versions["standard"].families)
    width = 0.8 / len(versions)
    for i, (name, card) in enumerate(versions.items()):
        heights = [card.accuracy or 0, *(card.families.get(family, np.nan) for family in families)]
        positions = np.arange(len(heights)) - 0.4 + (i + 0.5) * width
        axes.bar(positions, heights, width, color=colour(i), label=name)
    axes.set_xticks(range(len(families) + 1), ["clean", *families])
    percent_axis(axes, "Accuracy")


def _roc(detections: dict[str, Detection], axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for name, detection in detections.items():
        axes.plot(*np.array(detection.roc).T, color=colour(list(VERSIONS).index(name)), label=name)
    axes.set_xlabel("Clean texts flagged")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    percent_axis(axes, "Attacks flagged")


def _scatter(guard: GuardFigures, axes: Axes) -> None:
    for i, (name, points) in enumerate(guard.points.items()):
        consensus, radius = np.array(points).T
        # Consensus takes few values, so the two sets are moved apart and their points spread.
        jitter = 0.06 * (0.5 - i) + np.random.default_rng(0).uniform(-0.025, 0.025, len(points))
        axes.scatter(radius, consensus + jitter, 9, color=colour(i), alpha=0.5, lw=0, label=name)
    axes.set(xlabel="Estimated radius", ylabel="Members that agree", ylim=(0.2, 1.1))
    axes.set_yticks([1 / 3, 2 / 3, 1], ["1", "2", "3"])


def _coverage(guard: GuardFigures, axes: Axes) -> None:
    for i, (name, points) in enumerate(guard.points.items()):
        radius = np.sort(np.array(points)[:, 1])
        axes.step(radius, 1 - np.arange(len(radius)) / len(radius), color=colour(i), label=name)
    axes.axvline(max(guard.radius_threshold, 0), color=GREY, linestyle=":")
    axes.set_xlabel("Estimated radius, at least")
    percent_axis(axes, "Share of texts")
