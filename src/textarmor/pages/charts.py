"""Charts as inline SVG, in one style."""

import io
import warnings
from collections.abc import Callable

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import PercentFormatter

INK = "#1c2430"
GREY = "#8792a2"
# Okabe and Ito's colours come first, since they stay apart under colour blindness.
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7f3c8d",
    "#8c6d31",
    "#b2182b",
    "#1b7837",
    "#6a6a6a",
)

_LEGEND_COLUMN_INCHES = 1.15

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "textarmor",
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e6e9ee",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def chart(draw: Callable[[Axes], object], size: tuple[float, float] = (5.0, 3.2)) -> Markup:
    """The SVG of what `draw` puts on a pair of axes. The size is in inches."""
    # Matplotlib warns of missing fonts, but it is the browser that draws the text.
    with warnings.catch_warnings(action="ignore"), matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        figure = Figure(figsize=size, layout="constrained")
        axes = figure.subplots()
        draw(axes)
        if labels := axes.get_legend_handles_labels()[1]:
            figure.legend(
                loc="outside upper center",
                ncols=min(len(labels), int(size[0] / _LEGEND_COLUMN_INCHES)),
                columnspacing=1.2,
            )
        svg = io.StringIO()
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", metadata=no_metadata)
    document = svg.getvalue()
    return Markup(document[document.index("<svg") :])  # without its XML header


def percent_axis(axes: Axes, label: str) -> None:
    """Show shares on the y axis as percentages, from 0% to 100%."""
    axes.set(ylim=(-0.02, 1.02), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def colour(index: int) -> str:
    """The colour of a chart's series."""
    return COLOURS[index % len(COLOURS)]
