"""The curve of certified accuracy."""

from collections.abc import Mapping
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from textarmor.commands.certify.result import CertifyResult
from textarmor.pages.charts import GREY, chart, colour, percent_axis

_MOST_MARKERS = 29
# The curve's tail is left out where the accuracy is below this, but never at the first few radii.
_LEAST_SHOWN_ACCURACY = 0.02
_ALWAYS_SHOWN_RADIUS = 5


def accuracy_chart(result: CertifyResult, unit: str) -> str:
    """The SVG of accuracy against the number of changes, each of which is a `unit`."""
    return chart(partial(_draw, result, unit), (8, 3.4))


def _draw(result: CertifyResult, unit: str, axes: Axes) -> None:
    without_tail = {
        radius: accuracy
        for radius, accuracy in result.certified_accuracy.items()
        if accuracy >= _LEAST_SHOWN_ACCURACY or radius <= _ALWAYS_SHOWN_RADIUS
    }
    _line(axes, "certified", without_tail, colour(0))
    _line(axes, "attacked", result.attacked_accuracy, colour(1))
    if result.attacked_rows < len(result.rows):
        name = "certified, on the attacked rows"
        _line(axes, name, result.certified_accuracy_of_attacked, GREY, ":")
    axes.set_xlabel(f"{unit.capitalize()}s, at most")
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10], integer=True))
    percent_axis(axes, "Accuracy")


def _line(axes: Axes, name: str, curve: Mapping[int, float], shade: str, style: str = "-") -> None:
    if not curve:
        return
    marker = "o" if len(curve) <= _MOST_MARKERS else ""
    axes.plot(list(curve), list(curve.values()), style, marker=marker, ms=4, c=shade, label=name)
