"""The settings and the result of `harden`."""

from typing import Any, Literal

from pydantic import Field

from textarmor.core.records import Figures, Interval, Record
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo
from textarmor.training.problem import LossPoint


class Ending(Record):
    """How one row ended, under the worst of all attacks."""

    label: str | None
    """Its class. A tagger's rows have none."""
    end: Literal["right", "in_review", "wrongly_accepted", "unresolved"]
    """A row is unresolved if an attack on it met an error, or if none could be finished."""


class ClassEndings(Figures):
    """The shares of one class's attacked rows that end in each way. Right means without review."""

    rows: int
    right: float | None
    in_review: float | None
    wrongly_accepted: float | None


class Scorecard(Figures):
    """One version of a model, clean and under attack. For a tagger, F1 stands for accuracy."""

    accuracy: float | None
    """On all the test rows, before any review."""
    review_rate: float | None = None
    right_without_review: float | None = None
    """The share of the attacked rows that end right and accepted. It is the headline figure."""
    per_class: dict[str, ClassEndings] = {}
    endings: dict[int, Ending] = Field(default={}, repr=False)
    robust_accuracy: float | None = None
    worst_rdr: float | None = None
    mean_rdr: float | None = None
    attacks: dict[str, float | None] = {}
    """Each attack's RDR at the largest budget."""
    families: dict[str, float] = {}
    """Accuracy under each family, averaged over the budgets."""
    measures: dict[str, float] = {}
    """ECE, confidence shift, LC, ARI and focus stability, averaged over the attacks."""
    outcomes: dict[str, float] = {}
    broken: dict[int, tuple[bool, float]] = Field(default={}, repr=False)
    """For each row that was right: whether any attack broke it, and its part in `mean_rdr`."""


class PairedTest(Record):
    """The change in RDR from one version to another, on the rows that both get right."""

    figure: Literal["worst_rdr", "mean_rdr"]
    before: str
    after: str
    rows: int
    change: float
    interval: Interval


class Gain(Record):
    """The rows that end right without review only with the defence, and only without it."""

    baseline: str
    """The version without the defence: `standard` or `threshold`."""
    label: str | None
    """The class whose rows are counted, or None for all rows."""
    won: int
    lost: int
    p_value: float
    """Of an exact one-sided sign test that the defence wins more rows than it loses."""


class Detection(Figures):
    """How well a guard tells confident attacks from clean texts."""

    attacks: int
    auc: float
    low_confidence_auc: float
    accuracy: float
    """With both kinds of text counting alike."""
    fpr: float
    fnr: float
    roc: list[tuple[float, float]] = Field(repr=False)


class GuardFigures(Record):
    radius_threshold: float
    prediction_time_ratio: float
    detection: dict[str, Detection]
    points: dict[str, list[tuple[float, float]]] = Field(repr=False)
    """The consensus and the estimated radius of clean texts, and of attacked ones."""


class DefenseComparison(Record):
    """A model with and without the defence."""

    title: str
    versions: dict[str, Scorecard]
    tests: list[PairedTest]
    guard: GuardFigures | None
    training_time_ratio: float | None
    gains: list[Gain] = []
    maybe_seen: bool = False
    """Whether the test rows come from data on which the model may have been trained before."""

    @property
    def defended(self) -> Scorecard:
        """The version that is saved: the guarded one, if there is a guard."""
        return self.versions.get("guarded") or self.versions["hardened"]


class HardenResult(Result):
    command: str = "harden"
    verdict: str = ""
    model: ModelInfo
    data: DataInfo
    settings: SavedSettings = Field(repr=False)
    seconds: float
    comparison: DefenseComparison | None = Field(repr=False)
    rows: list[LossPoint] = Field(exclude=True, repr=False)
    trained: Any = Field(default=None, exclude=True, repr=False)
    """The guarded model. The whole result may also be passed wherever a model is wanted."""
    standard: Any = Field(default=None, exclude=True, repr=False)
    """The model that it was compared with."""


VERSIONS = {
    "standard": "Standard",
    "threshold": "Standard, with a confidence threshold",
    "hardened": "Hardened weights alone",
    "guarded": "Hardened and guarded",
}
