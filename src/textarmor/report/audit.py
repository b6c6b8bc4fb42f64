"""What the audit's page shows: its charts, words and attacked texts."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from textarmor.core.audit import AttackRow, AuditResult, Calibration
from textarmor.report.charts import GREY, INK, chart, colour, percent_axis
from textarmor.report.verdict import audit_headline

_EXAMPLES = 30
_WORDS = 12
_CONTEXT = 160  # characters shown on each side of an edit


class Piece(NamedTuple):
    """A stretch of an attacked text. `new` is None where it is unchanged."""

    old: str
    new: str | None = None


def audit_view(result: AuditResult) -> dict[str, Any]:
    successes = [row for row in result.rows if row.status == "success"]
    grade, headline = audit_headline(result)
    return {
        "grade": grade,
        "headline": headline,
        "charts": {
            draw.__name__: chart(partial(draw, result))
            for draw in (by_edits, reliability, confidence, similarity)
        },
        "words": _most_edited(successes),
        "examples": {
            name: _examples([row for row in successes if row.attack == name], result.weakest_class)
            for name in result.attacks
        },
    }


def by_edits(result: AuditResult, axes: Axes) -> None:
    for name, figures in result.attacks.items():
        if figures.robust_accuracy is not None:
            axes.plot(figures.accuracy_by_edits, "o-", label=name, color=_colour(result, name))
    if len(result.attacks) > 1 and result.worst_case.robust_accuracy is not None:
        axes.plot(result.worst_case.accuracy_by_edits, "s--", label="worst case", color=INK)
    axes.set_xlabel("Words edited, at most")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    percent_axis(axes, "Accuracy")


def reliability(result: AuditResult, axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for name, shade, bins in _calibrations(result):
        x, y = (np.array(values, dtype=float) for values in (bins.confidence, bins.accuracy))
        area = 14 + 220 * np.array(bins.counts) / sum(bins.counts)
        axes.scatter(x, y, area, color=shade, alpha=0.75, linewidths=0, clip_on=False)
        axes.plot(x[~np.isnan(x)], y[~np.isnan(x)], color=shade, linewidth=1, alpha=0.6, label=name)
    _confidence_axis(result, axes)
    percent_axis(axes, "Share that is right")


def confidence(result: AuditResult, axes: Axes) -> None:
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
    for i, name in enumerate(result.attacks):
        values = [
            r.similarity or 0 for r in result.rows if r.attack == name and r.status == "success"
        ]
        if not values:
            axes.text(i, 0.5, "no success", ha="center", transform=axes.get_xaxis_transform())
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
    axes.set(xlim=(-0.6, len(result.attacks) - 0.4), ylabel="Similarity to the original")


def _colour(result: AuditResult, attack: str) -> str:
    return colour(list(result.attacks).index(attack))


def _calibrations(result: AuditResult) -> Iterator[tuple[str, str, Calibration]]:
    yield "clean", INK, result.clean_calibration
    for name, figures in result.attacks.items():
        yield name, _colour(result, name), figures.calibration


def _confidence_axis(result: AuditResult, axes: Axes) -> None:
    counts = np.sum([bins.counts for _, _, bins in _calibrations(result)], axis=0)
    axes.set(xlim=(np.flatnonzero(counts)[0] / len(counts), 1.01), xlabel="The model's confidence")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _most_edited(successes: list[AttackRow]) -> list[tuple[str, int, list[str]]]:
    """Each word, the texts that were broken through it, and what it most often became."""
    rows: dict[str, set[int]] = defaultdict(set)
    became: dict[str, Counter[str]] = defaultdict(Counter)
    for row in successes:
        for edit in row.edits:
            rows[edit.old.lower()].add(row.row)
            became[edit.old.lower()][edit.new] += 1
    top = sorted(rows, key=lambda word: (-len(rows[word]), -became[word].total(), word))[:_WORDS]
    return [(w, len(rows[w]), [new for new, _ in became[w].most_common(4)]) for w in top]


def _examples(rows: list[AttackRow], first_class: str) -> list[tuple[AttackRow, list[Piece]]]:
    """In the data's order, and from each class in turn: the choice does not flatter the attack."""
    by_class: dict[str, list[AttackRow]] = {first_class: []}
    for row in rows:
        by_class.setdefault(row.label, []).append(row)
    mixed = filter(None, chain.from_iterable(zip_longest(*by_class.values())))
    return [(row, _pieces(row)) for row in islice(mixed, _EXAMPLES)]


def _pieces(row: AttackRow) -> list[Piece]:
    def between(start: int, end: int) -> Piece:
        text = row.text[start:end]
        if len(text) <= 2 * _CONTEXT:
            return Piece(text)
        head = text[:_CONTEXT] if start else ""
        return Piece(f"{head} […] {text[-_CONTEXT:] if end < len(row.text) else ''}")

    pieces, position = [], 0
    for edit in row.edits:
        pieces += [between(position, edit.start), Piece(edit.old, edit.new)]
        position = edit.end
    return [*pieces, between(position, len(row.text))]


def disguises(new: str, old: str) -> list[tuple[str, str | None]]:
    """Each character of a replacement, with its Unicode name if the eye would miss it."""
    return [
        (char, None)
        if char.isascii() or char in old
        else (
            "·" if unicodedata.category(char) == "Cf" else char,
            unicodedata.name(char, "").lower(),
        )
        for char in new
    ]
