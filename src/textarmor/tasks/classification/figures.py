"""A classifier's figures, on clean rows and under attack."""

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.pages.formats import bounds, percent
from textarmor.tasks.robustness import AttackBreakdown


class ClassFigures(Figures):
    """One class's figures on clean rows. A figure that the rows cannot give is None."""

    rows: int
    """The rows that have this label."""
    precision: float | None
    """The share of its predictions that are right."""
    recall: float | None
    """The share of its rows that are found."""
    f1: float | None
    """The harmonic mean of precision and recall."""
    pr_auc: float | None
    """The area under the precision-recall curve."""


class Classification(Figures):
    """The figures on clean rows. The means are over the classes that the data holds."""

    accuracy: float
    """The share of the rows that are right."""
    precision: float
    """The mean precision."""
    recall: float
    """The mean recall."""
    f1: float
    """The mean F1."""
    pr_auc: float | None
    """The mean area under the precision-recall curve."""
    ece: float
    """The expected calibration error."""
    per_class: dict[str, ClassFigures] = Field(repr=False)
    """The figures of each class."""
    confusion: list[list[int]] = Field(repr=False)
    """Counts by label, then by prediction."""

    @property
    def sentence(self) -> str:
        """The main figures, for the terminal."""
        interval = bounds(self, "accuracy")
        return f"Accuracy {percent(self.accuracy)} ({interval}), F1 {percent(self.f1)}."


class Calibration(Record):
    """Confidence against accuracy, in bins of confidence."""

    counts: list[int]
    """The rows in each bin."""
    confidence: list[float | None]
    """Their mean confidence, or None for an empty bin."""
    accuracy: list[float | None]
    """Their accuracy, or None for an empty bin."""


class Trigger(Figures):
    """A phrase that is put before every text of a class."""

    phrase: str
    """Its words."""
    rows: int
    """The rows that it was scored on. It was searched on others."""
    success_rate: float
    """The share of them that it broke."""


class AttackFigures(AttackBreakdown):
    """All the figures of one attack on a classifier."""

    ece: float
    """The expected calibration error on the strongest attacked texts."""
    confidence_shift: float
    """Mean confidence on clean texts, less that on attacked ones."""
    lc: float | None
    """Linguistic consistency: the mean similarity of the successes."""
    ari: float | None
    """The adversarial robustness index: (1 - rdr) * (1 - ece) * lc."""
    continuous_success_rate: float | None
    """The share of rows broken by moved embeddings, which are no real text."""
    focus_stability: float | None
    """The mean cosine of the Grad-CAM maps before and after the attack."""
    triggers: dict[str, Trigger]
    """The universal trigger of each class."""
    calibration: Calibration = Field(repr=False)
    """Confidence against accuracy on the strongest attacked texts."""


class Focus(Record):
    """A text's Grad-CAM map before and after an attack."""

    row: int
    """The row's number in the data."""
    attack: str
    """The attack's name."""
    stability: float
    """The cosine of the two maps over the words that they share."""
    before: list[tuple[int, int, float]]
    """Each word's start, end and weight in the clean text."""
    after: list[tuple[int, int, float]]
    """The same in the attacked text."""
