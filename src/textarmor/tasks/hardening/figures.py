"""The figures of an audit by which `harden` compares the versions of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from textarmor.core.records import Interval
from textarmor.tasks.accuracy_audit import AccuracyAudit


@dataclass(frozen=True)
class AttackedFigures:
    """The figures of an audit that go on a scorecard, where they have the same names."""

    robust_accuracy: float | None
    worst_rdr: float | None
    attacks: dict[str, float | None]
    mean_rdr: float | None = None
    intervals: dict[str, Interval] = field(default_factory=dict)
    families: dict[str, float] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    outcomes: dict[str, float] = field(default_factory=dict)
    classes: Sequence[str] = ()
    """The classes by which the rows are also counted."""


def accuracy_figures(audit: AccuracyAudit) -> AttackedFigures:
    """Those of an audit whose rows are each right or wrong."""
    intervals = {}
    if "rdr" in audit.worst_case.intervals:
        intervals["worst_rdr"] = audit.worst_case.intervals["rdr"]
    return AttackedFigures(
        robust_accuracy=audit.worst_case.robust_accuracy,
        worst_rdr=audit.worst_case.rdr,
        attacks={name: figures.rdr for name, figures in audit.attacks.items()},
        intervals=intervals,
        families=_accuracy_by_family(audit),
        outcomes=audit.outcomes or {},
        classes=audit.model.labels,
    )


def _accuracy_by_family(audit: AccuracyAudit) -> dict[str, float]:
    """Averaged over the budgets."""
    budgets = list(audit.budgets.values())
    accuracies = {
        family: [budget.families[family].robust_accuracy for budget in budgets]
        for family in budgets[0].families
    }
    return known_means(accuracies)


def known_means(series: Mapping[str, Sequence[float | None]]) -> dict[str, float]:
    """The mean of each series' known values. A series without any is left out."""
    means = {}
    for name, values in series.items():
        if known := [value for value in values if value is not None]:
            means[name] = fmean(known)
    return means
