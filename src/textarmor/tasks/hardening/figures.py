"""The figures of an audit by which `harden` compares the versions of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
    """The scorecard's figures, from an audit whose rows are each right or wrong."""
    intervals = {}
    if "rdr" in audit.worst_case.intervals:
        intervals["worst_rdr"] = audit.worst_case.intervals["rdr"]
    return AttackedFigures(
        robust_accuracy=audit.worst_case.robust_accuracy,
        worst_rdr=audit.worst_case.rdr,
        attacks={name: figures.rdr for name, figures in audit.attacks.items()},
        intervals=intervals,
        outcomes=audit.outcomes or {},
        classes=audit.model.labels,
    )
