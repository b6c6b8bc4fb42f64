"""The result of `audit` for a classifier."""

from pydantic import Field

from textarmor.tasks.accuracy_audit import AccuracyAudit
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.figures import AttackFigures, Calibration, Classification, Focus
from textarmor.tasks.classification.model import Classifier


class AuditResult(AccuracyAudit):
    """The result of `audit` for a classifier."""

    task: str = Classifier.task
    clean: Classification
    """The figures without any attack."""
    clean_calibration: Calibration = Field(repr=False)
    """Confidence against accuracy, without any attack."""
    attacks: dict[str, AttackFigures]
    """The figures of each attack."""
    mean_rdr: float | None
    """The mean share of right rows that were broken, over the budgets and families of attacks."""
    focus: list[Focus] = Field(default=[], repr=False)
    """For a network: where it looks before and after each attack's first success."""
    rows: list[AttackRow] = Field(exclude=True, repr=False)
    """The evidence: one record for each attack on each row."""
