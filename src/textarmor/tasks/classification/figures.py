"""A classifier's figures, on clean rows and under attack."""

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.pages.formats import bounds, percent
from textarmor.tasks.audit import Effort


class ClassFigures(Figures):
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    pr_auc: float | None


class Classification(Figures):
    """Precision, recall, F1 and PR-AUC are means over the classes that the data holds."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    pr_auc: float | None
    ece: float
    per_class: dict[str, ClassFigures] = Field(repr=False)
    confusion: list[list[int]] = Field(repr=False)
    """Counts by label, then by prediction."""

    @property
    def sentence(self) -> str:
        interval = bounds(self, "accuracy")
        return f"Accuracy {percent(self.accuracy)} ({interval}), F1 {percent(self.f1)}."


class Robustness(Figures):
    """How a set of attacked rows ended. Where none of them could be tested, rates are None."""

    rows: int
    correct: int
    broken: int
    unresolved: int
    clean_accuracy: float
    robust_accuracy: float | None
    robust_accuracy_lower_bound: float
    """Unresolved rows count as broken."""
    robust_accuracy_meaning_kept: float | None
    """Successes that the judge rejects do not count."""
    rdr: float | None


class Breakdown(Robustness):
    per_class: dict[str, Robustness] = Field(repr=False)
    accuracy_by_edits: list[float] = Field(repr=False)
    """Accuracy after the successes of at most 0, 1, 2, ... edits."""


class Calibration(Record):
    """For each confidence bin: its rows, their mean confidence and their accuracy."""

    counts: list[int]
    confidence: list[float | None]
    accuracy: list[float | None]


class Trigger(Figures):
    phrase: str
    rows: int
    """Those that it was scored on. It was searched on others."""
    success_rate: float


class AttackFigures(Breakdown, Effort):
    ece: float
    confidence_shift: float
    lc: float | None
    ari: float | None
    continuous_success_rate: float | None
    focus_stability: float | None
    triggers: dict[str, Trigger]
    """By the class that each is used on."""
    calibration: Calibration = Field(repr=False)


class Budget(Record):
    """The figures that count only successes of at most so many edits, or of no budget at all."""

    attacks: dict[str, Robustness]
    families: dict[str, Robustness]
    worst_case: Robustness
    """Of the successes within the budget alone."""


class Focus(Record):
    """A text's Grad-CAM map before and after an attack: each word's start, end and weight."""

    row: int
    attack: str
    stability: float
    before: list[tuple[int, int, float]]
    after: list[tuple[int, int, float]]
