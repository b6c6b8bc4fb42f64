"""The charts that set a hardened model against the standard one."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from textarmor.commands.harden.gains import clearly_better
from textarmor.commands.harden.result import (
    VERSIONS,
    DefenseComparison,
    Detection,
    GuardFigures,
    HardenResult,
)
from textarmor.commands.harden.verdict import duel_verdict
from textarmor.commands.train.charts import loss_view
from textarmor.pages.charts import GREY, chart, colour, percent_axis

_FEWEST_ATTACKS = 10  # for a curve to mean anything
DETECTIONS = {
    "standard": "Plain weights, bare attacks",
    "hardened": "Hardened weights, bare attacks",
    "guarded": "Hardened weights, attacks that know the guard",
}


def harden_view(result: HardenResult) -> dict[str, Any]:
    return {
        "duel": duel_view(result.comparison) if result.comparison else None,
        **loss_view(result.rows),
    }


def duel_view(duel: DefenseComparison) -> dict[str, Any]:
    charts = {}
    if duel.versions["standard"].families:
        charts["Accuracy by attack family"] = chart(partial(_families, duel))
    if duel.guard:
        if ample := {n: d for n, d in duel.guard.detection.items() if d.attacks >= _FEWEST_ATTACKS}:
            charts["Detecting confident attacks"] = chart(partial(_roc, ample))
        charts["Consensus against estimated radius"] = chart(partial(_scatter, duel.guard))
        charts["Radius coverage"] = chart(partial(_coverage, duel.guard))
    return {
        **dict(duel),
        "versions": {
            title: duel.versions[n] for n, title in VERSIONS.items() if n in duel.versions
        },
        "names": VERSIONS,
        "fewest_attacks": _FEWEST_ATTACKS,
        "detections": DETECTIONS,
        "verdict": duel_verdict(duel),
        "better": clearly_better(duel),
        "charts": charts,
    }


def _families(duel: DefenseComparison, axes: Axes) -> None:
    names = [name for name in VERSIONS if name in duel.versions]
    families = list(duel.versions["standard"].families)
    for i, name in enumerate(names):
        card, width = duel.versions[name], 0.8 / len(names)
        heights = [card.accuracy or 0, *(card.families.get(f, np.nan) for f in families)]
        places = np.arange(len(heights)) - 0.4 + (i + 0.5) * width
        axes.bar(places, heights, width, color=colour(i), label=name)
    axes.set_xticks(range(len(families) + 1), ["clean", *families])
    percent_axis(axes, "Accuracy")


def _roc(detections: dict[str, Detection], axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for name, found in detections.items():
        axes.plot(*np.array(found.roc).T, color=colour(list(VERSIONS).index(name)), label=name)
    axes.set_xlabel("Clean texts flagged")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    percent_axis(axes, "Attacks flagged")


def _scatter(guard: GuardFigures, axes: Axes) -> None:
    for i, (name, points) in enumerate(guard.points.items()):
        consensus, radius = np.array(points).T
        lane = 0.06 * (0.5 - i) + np.random.default_rng(0).uniform(-0.025, 0.025, len(points))
        axes.scatter(radius, consensus + lane, 9, color=colour(i), alpha=0.5, lw=0, label=name)
    axes.set(xlabel="Estimated radius", ylabel="Members that agree", ylim=(0.2, 1.1))
    axes.set_yticks([1 / 3, 2 / 3, 1], ["1", "2", "3"])


def _coverage(guard: GuardFigures, axes: Axes) -> None:
    for i, (name, points) in enumerate(guard.points.items()):
        radius = np.sort(np.array(points)[:, 1])
        axes.step(radius, 1 - np.arange(len(radius)) / len(radius), color=colour(i), label=name)
    axes.axvline(max(guard.radius_threshold, 0), color=GREY, linestyle=":")
    axes.set_xlabel("Estimated radius, at least")
    percent_axis(axes, "Share of texts")
