"""What a study's page shows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from textarmor.commands.harden.charts import duel_view
from textarmor.commands.study.result import CLEAN, Cell, Group, StudyResult
from textarmor.commands.train.charts import loss_curves
from textarmor.pages.charts import chart, colour, percent_axis
from textarmor.pages.formats import printable

_SMALL = (3.6, 3.0)
_MOST_CLASSES = 12  # for a confusion matrix to be readable

_MEASURES: dict[str, Callable[[Group], float | None]] = {
    "Drift": lambda group: group.drift,
    "Entropy": lambda group: group.means.get("entropy"),
    "Spread": lambda group: group.means.get("spread"),
}


def study_view(result: StudyResult) -> dict[str, Any]:
    poisons = list(dict.fromkeys(group.poison for group in result.groups if group.poison != CLEAN))
    explained = any(group.drift is not None for group in result.groups)
    extremes = {model: _extremes(result, model) for model in result.names}
    return {
        "poisons": poisons,
        "duels": [duel_view(duel) for duel in result.duels],
        "accuracy": {p: chart(partial(_accuracy, result, p), _SMALL) for p in poisons},
        "bars": chart(partial(_bars, result), (10, 3.2)) if result.groups else None,
        "measures": {
            name: {p: chart(partial(_measure, result, p, name), _SMALL) for p in poisons}
            for name in (_MEASURES if explained else ())
        },
        "losses": {
            model: chart(partial(loss_curves, {title: c[0].losses for title, c in found.items()}))
            for model, found in extremes.items()
            if any(cells[0].losses for cells in found.values())
        },
        "confusions": {
            model: {
                title: np.sum([c.confusion for c in cells], axis=0).tolist()
                for title, cells in found.items()
            }
            for model, found in extremes.items()
            if len(result.labels) <= _MOST_CLASSES
        },
    }


def _extremes(result: StudyResult, model: str) -> dict[str, list[Cell]]:
    """A model's clean cells, and those at each poison's highest rate."""
    cells = [cell for cell in result.cells if cell.name == model and not cell.error]
    highest = {cell.poison: cell.rate for cell in cells}
    found: dict[str, list[Cell]] = {}
    for cell in (cell for cell in cells if cell.rate == highest[cell.poison]):
        found.setdefault(cell.title, []).append(cell)
    return found


def _series(
    result: StudyResult, poison: str, axes: Axes
) -> list[tuple[list[Group], dict[str, Any]]]:
    """Each model's groups from the clean one up, with the style of its line."""
    axes.set_xlabel("Share of rows poisoned")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return [
        (groups, {"color": colour(i), "label": _short(model), "marker": "o", "markersize": 3.5})
        for i, model in enumerate(result.names)
        if (groups := [g for g in result.groups if g.name == model and g.poison in (CLEAN, poison)])
    ]


def _short(model: str) -> str:
    return printable(model.rstrip("/").rpartition("/")[2][-28:])


def _accuracy(result: StudyResult, poison: str, axes: Axes) -> None:
    for groups, style in _series(result, poison, axes):
        rates, mean, spread = np.array([(g.rate, g.accuracy, g.deviation or 0) for g in groups]).T
        axes.plot(rates, mean, **style)
        axes.fill_between(
            rates, mean - spread, mean + spread, color=style["color"], alpha=0.2, lw=0
        )
    percent_axis(axes, "Accuracy")


def _measure(result: StudyResult, poison: str, name: str, axes: Axes) -> None:
    for groups, style in _series(result, poison, axes):
        axes.plot(
            [g.rate for g in groups], np.array([*map(_MEASURES[name], groups)], float), **style
        )
        if name == "Drift" and groups[0].floor is not None:
            axes.axhline(groups[0].floor, color=style["color"], linestyle=":", linewidth=1.2)
    highest = max(_MEASURES[name](group) or 0 for group in result.groups)
    axes.set(ylabel=name, ylim=(0, 1.08 * highest or 1))


def _bars(result: StudyResult, axes: Axes) -> None:
    titles = list(dict.fromkeys(group.title for group in result.groups))
    models = result.names
    for i, model in enumerate(models):
        groups = [group for group in result.groups if group.name == model]
        axes.bar(
            [titles.index(g.title) + 0.8 * ((i + 0.5) / len(models) - 0.5) for g in groups],
            [g.accuracy for g in groups],
            0.8 / len(models),
            yerr=[g.deviation or 0 for g in groups],
            color=colour(i),
            label=_short(model),
            error_kw={"linewidth": 0.8},
        )
    axes.set_xticks(range(len(titles)), [title.replace(" ", "\n") for title in titles])
    percent_axis(axes, "Accuracy")
