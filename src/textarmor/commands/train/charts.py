"""Loss curves."""

from collections.abc import Mapping, Sequence
from functools import partial

from matplotlib.axes import Axes

from textarmor.pages.charts import INK, chart, colour
from textarmor.training.problem import LossPoint


def loss_view(losses: Sequence[LossPoint]) -> dict[str, object]:
    """What a page needs to show one model's loss curve."""
    return {"curve": chart(partial(loss_curves, {"loss": losses})) if losses else None}


def loss_curves(curves: Mapping[str, Sequence[LossPoint]], axes: Axes) -> None:
    """Draw training loss as a line, and validation loss as dots of the same colour."""
    for i, (name, points) in enumerate(curves.items()):
        shade = colour(i - 1) if i else INK
        axes.plot([p.epoch for p in points], [p.training for p in points], color=shade, label=name)
        validation = {p.epoch: p.validation for p in points if p.validation is not None}
        axes.plot(list(validation), list(validation.values()), "o", color=shade, markersize=5)
    axes.set(xlabel="Epoch", ylabel="Loss")
    axes.set_ylim(bottom=0)
