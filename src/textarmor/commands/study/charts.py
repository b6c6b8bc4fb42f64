"""The charts and tables of a study's page.

A `Cell` is one training run. A `Group` is the mean of the cells that differ only in their seed.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from textarmor.commands.harden.charts import comparison_view
from textarmor.commands.study.result import CLEAN, Cell, Group, StudyResult
from textarmor.commands.train.charts import loss_curves
from textarmor.core.arrays import Floats
from textarmor.explanations.words import shaded_words
from textarmor.pages.charts import chart, colour, percent_axis
from textarmor.pages.formats import printable

_SMALL = (3.6, 3.0)
_MOST_CLASSES = 12  # a larger confusion matrix is not readable
_HEADROOM = 1.08  # an axis ends this far above its highest value
_BAR_GROUP_WIDTH = 0.8

type _CellsByTitle = dict[str, list[Cell]]

_MEASURES: dict[str, Callable[[Group], float | None]] = {
    "Drift": lambda group: group.drift,
    "Entropy": lambda group: group.means.get("entropy"),
    "Spread": lambda group: group.means.get("spread"),
}


class _Series(NamedTuple):
    """One model's line in a chart."""

    groups: list[Group]
    """The model's groups, from the clean one up to the highest rate."""
    label: str
    colour: str

    @property
    def rates(self) -> list[float]:
        return [group.rate for group in self.groups]

    def plot(self, values: Floats, axes: Axes) -> None:
        axes.plot(self.rates, values, color=self.colour, label=self.label, marker="o", ms=3.5)


def study_view(result: StudyResult) -> dict[str, object]:
    """The charts and tables of the page."""
    poisons = list(dict.fromkeys(group.poison for group in result.groups if group.poison != CLEAN))
    explained = any(group.drift is not None for group in result.groups)
    extremes = {model: _extremes(result, model) for model in result.names}
    has_confusions = any(cell.confusion for cell in result.cells)
    is_readable = has_confusions and len(result.labels) <= _MOST_CLASSES
    return {
        "shows_f1": not has_confusions,
        "poisons": poisons,
        "shaded_words": shaded_words,
        "duels": [comparison_view(comparison) for comparison in result.duels],
        "accuracy": {p: chart(partial(_accuracy, result, p), _SMALL) for p in poisons},
        "bars": chart(partial(_bars, result), (10, 3.2)) if result.groups else None,
        "measures": _measure_charts(result, poisons) if explained else {},
        "losses": _loss_charts(extremes),
        "confusions": _confusions(extremes) if is_readable else {},
    }


def _extremes(result: StudyResult, model: str) -> _CellsByTitle:
    """A model's clean cells, and those at each poison's highest rate."""
    cells = [cell for cell in result.cells if cell.name == model and not cell.error]
    highest_rate = {
        poison: max(cell.rate for cell in cells if cell.poison == poison)
        for poison in {cell.poison for cell in cells}
    }
    by_title: _CellsByTitle = {}
    for cell in cells:
        if cell.rate == highest_rate[cell.poison]:
            by_title.setdefault(cell.title, []).append(cell)
    return by_title


def _measure_charts(result: StudyResult, poisons: list[str]) -> dict[str, dict[str, str]]:
    return {
        name: {poison: chart(partial(_measure, result, poison, name), _SMALL) for poison in poisons}
        for name in _MEASURES
    }


def _loss_charts(extremes: dict[str, _CellsByTitle]) -> dict[str, str]:
    """The loss curves of each model's first seed, for the models that have them."""
    charts: dict[str, str] = {}
    for model, by_title in extremes.items():
        curves = {title: cells[0].losses for title, cells in by_title.items()}
        if any(curves.values()):
            charts[model] = chart(partial(loss_curves, curves))
    return charts


def _confusions(extremes: dict[str, _CellsByTitle]) -> dict[str, dict[str, list[list[int]]]]:
    """Each model's confusion matrices, summed over the seeds."""
    return {
        model: {
            title: np.sum([cell.confusion for cell in cells], axis=0).tolist()
            for title, cells in by_title.items()
        }
        for model, by_title in extremes.items()
    }


def _series(result: StudyResult, poison: str) -> Iterator[_Series]:
    shown = [group for group in result.groups if group.poison in (CLEAN, poison)]
    for i, model in enumerate(result.names):
        if groups := [group for group in shown if group.name == model]:
            yield _Series(groups, _short(model), colour(i))


def _rate_axis(axes: Axes) -> None:
    axes.set_xlabel("Share of rows poisoned")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _short(model: str) -> str:
    return printable(model.rstrip("/").rpartition("/")[2][-28:])


def _accuracy(result: StudyResult, poison: str, axes: Axes) -> None:
    for series in _series(result, poison):
        mean = np.array([group.accuracy for group in series.groups])
        deviation = np.array([group.deviation or 0 for group in series.groups])
        series.plot(mean, axes)
        axes.fill_between(
            series.rates, mean - deviation, mean + deviation, color=series.colour, alpha=0.2, lw=0
        )
    _rate_axis(axes)
    percent_axis(axes, "Accuracy")


def _measure(result: StudyResult, poison: str, name: str, axes: Axes) -> None:
    measure = _MEASURES[name]
    for series in _series(result, poison):
        series.plot(np.array([measure(group) for group in series.groups], float), axes)
        noise_floor = series.groups[0].floor  # the drift between two models of clean data
        if name == "Drift" and noise_floor is not None:
            axes.axhline(noise_floor, color=series.colour, linestyle=":", linewidth=1.2)
    highest = max(measure(group) or 0 for group in result.groups)
    top = _HEADROOM * highest if highest else 1
    _rate_axis(axes)
    axes.set(ylabel=name, ylim=(0, top))


def _bars(result: StudyResult, axes: Axes) -> None:
    titles = list(dict.fromkeys(group.title for group in result.groups))
    models = result.names
    width = _BAR_GROUP_WIDTH / len(models)
    for i, model in enumerate(models):
        groups = [group for group in result.groups if group.name == model]
        offset = (i - (len(models) - 1) / 2) * width
        axes.bar(
            [titles.index(g.title) + offset for g in groups],
            [g.accuracy for g in groups],
            width,
            yerr=[g.deviation or 0 for g in groups],
            color=colour(i),
            label=_short(model),
            error_kw={"linewidth": 0.8},
        )
    axes.set_xticks(range(len(titles)), [title.replace(" ", "\n") for title in titles])
    percent_axis(axes, "Accuracy")
