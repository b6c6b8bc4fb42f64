"""The charts and maps on the page of a classifier's audit."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from textarmor.pages.charts import GREY, INK, chart, colour, percent_axis
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.figures import Calibration

_FEWEST_JOINED = 5  # the line skips bins with fewer texts, whose accuracy is mostly noise


class _Piece(NamedTuple):
    """A stretch of a shaded text."""

    text: str
    weight: float = 0.0
    share: float = 0.0
    """Its weight over the largest in the text."""


def audit_charts(result: AuditResult) -> dict[str, object]:
    """The page's charts by name, and each focus record with its two shaded texts."""
    drawings = [reliability, confidence, similarity]
    if len(result.attacks) > 1 or any(row.within_budget for row in result.rows):
        drawings.append(by_edits)
    charts = {draw.__name__: chart(partial(draw, result)) for draw in drawings}
    rows = {(row.attack, row.row): row for row in result.rows}
    maps = []
    for focus in result.focus:
        row = rows[focus.attack, focus.row]
        maps.append(
            (focus, _shaded(row.text, focus.before), _shaded(row.strongest.text, focus.after))
        )
    return {"charts": charts, "focus": maps}


def _shaded(text: str, words: list[tuple[int, int, float]]) -> list[_Piece]:
    """The text in pieces, up to a little after its last weighted word."""
    largest = max((weight for _, _, weight in words), default=0) or 1
    pieces = []
    position = 0
    for start, end, weight in words:
        pieces.append(_Piece(text[position:start]))
        pieces.append(_Piece(text[start:end], weight, weight / largest))
        position = end
    return [*pieces, _Piece(text[position : position + 40])]


def by_edits(result: AuditResult, axes: Axes) -> None:
    """Draw accuracy against the number of edits, for each attack that has a word budget."""
    for name, figures in result.attacks.items():
        budgeted = any(row.within_budget for row in result.rows if row.attack == name)
        if budgeted and figures.robust_accuracy is not None:
            axes.plot(
                figures.accuracy_by_edits, "o-", label=name, color=_colour(result, name), ms=4
            )
    if len(result.attacks) > 1 and result.worst_case.robust_accuracy is not None:
        axes.plot(result.worst_case.accuracy_by_edits, "s--", label="worst case", color=INK)
    axes.set_xlabel("Words edited, at most")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    percent_axis(axes, "Accuracy")


def reliability(result: AuditResult, axes: Axes) -> None:
    """Draw accuracy against confidence, on clean texts and under the strongest attacks."""
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for name, shade, bins in _calibrations(result):
        x = np.array(bins.confidence, dtype=float)
        y = np.array(bins.accuracy, dtype=float)
        area = 14 + 220 * np.array(bins.counts) / sum(bins.counts)
        axes.scatter(x, y, area, color=shade, alpha=0.75, linewidths=0, clip_on=False)
        ample = np.array(bins.counts) >= _FEWEST_JOINED
        axes.plot(x[ample], y[ample], color=shade, linewidth=1, alpha=0.6, label=name)
    _confidence_axis(result, axes)
    percent_axis(axes, "Share that is right")


def confidence(result: AuditResult, axes: Axes) -> None:
    """Draw how confidence is spread, on clean texts and under the strongest attacks."""
    series = list(_calibrations(result))
    for i, (name, shade, bins) in enumerate(series):
        width = 0.9 / len(bins.counts) / len(series)
        starts = (np.arange(len(bins.counts)) + 0.05) / len(bins.counts) + i * width
        shares = np.array(bins.counts) / sum(bins.counts)
        axes.bar(starts, shares, width, align="edge", color=shade, label=name)
    _confidence_axis(result, axes)
    axes.set_ylabel("Share of texts")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def similarity(result: AuditResult, axes: Axes) -> None:
    """Draw a box of the similarities of each attack's successes."""
    for i, name in enumerate(result.attacks):
        successes = [row for row in result.rows if row.attack == name and row.status == "success"]
        values = [row.similarity or 0 for row in successes]
        if not values:
            axes.text(i, 0.5, "none", ha="center", transform=axes.get_xaxis_transform())
            continue
        axes.boxplot(
            values,
            positions=[i],
            widths=0.5,
            patch_artist=True,
            boxprops={"facecolor": colour(i), "alpha": 0.7},
            medianprops={"color": INK},
            flierprops={"markersize": 3},
        )
    axes.set_xticks(range(len(result.attacks)), list(result.attacks))
    if len(result.attacks) > 4:
        for label in axes.get_xticklabels():
            label.set(rotation=35, horizontalalignment="right")
    axes.set(xlim=(-0.6, len(result.attacks) - 0.4), ylabel="Similarity to the original")


def _colour(result: AuditResult, attack: str) -> str:
    return colour(list(result.attacks).index(attack))


def _calibrations(result: AuditResult) -> Iterator[tuple[str, str, Calibration]]:
    """The name, colour and bins of the clean texts and of the strongest attacks."""
    yield "clean", INK, result.clean_calibration
    strongest = sorted(result.attacks, key=lambda name: -result.attacks[name].broken)[:3]
    for name in strongest:  # more would make the charts unreadable
        yield name, _colour(result, name), result.attacks[name].calibration


def _confidence_axis(result: AuditResult, axes: Axes) -> None:
    counts = np.sum([bins.counts for _, _, bins in _calibrations(result)], axis=0)
    axes.set(xlim=(np.flatnonzero(counts)[0] / len(counts), 1.01), xlabel="The model's confidence")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
