"""The result of `harden`."""

from typing import Any, Literal

from pydantic import Field

from textarmor.core.records import Figures, Interval, Record
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo
from textarmor.training.problem import LossPoint

NO_FALSE_LABEL = "(clean rows without a false label)"
"""The class of the `Gain` that keeps a model from winning by giving more labels."""


class Ending(Record):
    """How one row ended, under the worst of all attacks."""

    label: str | list[str] | None
    """Its class, or the labels of a multi-label row. A tagger's rows have none."""
    end: Literal["right", "in_review", "wrongly_accepted", "unresolved"]
    """A row is unresolved if an attack on it met an error, or if none could be finished."""

    def has_class(self, name: str) -> bool:
        """Whether the row is counted under this class."""
        return name in self.label if isinstance(self.label, list) else name == self.label


class ClassEndings(Figures):
    """The shares of some attacked rows that end in each way. Right means without review."""

    rows: int
    """How many rows were attacked."""
    right: float | None
    """The share that end right, without review."""
    in_review: float | None
    """The share that end in review."""
    wrongly_accepted: float | None
    """The share that end wrong, past any guard."""


class Scorecard(Figures):
    """One version of a model, clean and under attack."""

    accuracy: float | None
    """The accuracy on all test rows, before any review. F1 for a tagger or a multi-label model."""
    review_rate: float | None = None
    """The share of the clean test rows that go to review. None without a guard."""
    right_without_review: float | None = None
    """The share of the attacked rows that end right and accepted. It is the headline figure."""
    per_class: dict[str, ClassEndings] = {}
    """How each class's attacked rows end."""
    per_attack: dict[str, ClassEndings] = {}
    """How the rows end under each attack alone."""
    endings: dict[int, Ending] = Field(default={}, repr=False)
    """How each attacked row ends, by its number."""
    budget_endings: dict[int, Ending] = Field(default={}, repr=False)
    """The same under the attacks that keep the word budget, if others ran too, such as filler."""
    robust_accuracy: float | None = None
    """The share of the attacked rows that no attack broke."""
    worst_rdr: float | None = None
    """The share of the right answers that some attack turns wrong."""
    mean_rdr: float | None = None
    """The share of the right answers turned wrong (RDR), averaged over families and budgets."""
    attacks: dict[str, float | None] = {}
    """Each attack's RDR at the largest budget."""
    families: dict[str, float] = {}
    """Accuracy under each family, averaged over the budgets."""
    measures: dict[str, float] = {}
    """ECE, confidence shift, LC, ARI and focus stability, averaged over the attacks."""
    outcomes: dict[str, float] = {}
    """The shares of the rows that end in each way, as the audit of a guard counts them."""
    broken: dict[int, tuple[bool, float]] = Field(default={}, repr=False)
    """For each row that was right: whether any attack broke it, and its part in `mean_rdr`."""


class PairedTest(Record):
    """The change in RDR from one version to another, on the rows that both get right."""

    figure: Literal["worst_rdr", "mean_rdr"]
    """The figure that is compared."""
    before: str
    """The name of the first version."""
    after: str
    """The name of the second version."""
    rows: int
    """How many rows both get right."""
    change: float
    """The second version's figure less the first's."""
    interval: Interval
    """Its 95% interval, by a paired bootstrap."""


class Gain(Record):
    """The rows that end right without review only with the defense, and only without it."""

    baseline: str
    """The version without the defense: `standard` or `threshold`."""
    label: str | None
    """The class whose rows are counted, or None for all rows."""
    won: int
    """How many rows end right only with the defense."""
    lost: int
    """How many rows end right only without it."""
    p_value: float
    """The p-value of an exact one-sided sign test that the defense wins more rows than it loses."""


class Detection(Figures):
    """How well a guard tells confident attacks from clean texts."""

    attacks: int
    """How many attacked texts were scored."""
    auc: float
    """The area under the ROC curve of the guard's score."""
    low_confidence_auc: float
    """The same for the bare model's lack of confidence, as a baseline."""
    accuracy: float
    """The balanced accuracy, in which clean and attacked texts count alike."""
    fpr: float
    """The share of the clean texts that are flagged."""
    fnr: float
    """The share of the attacked texts that are missed."""
    roc: list[tuple[float, float]] = Field(repr=False)
    """Points of the curve: the shares of clean and of attacked texts that are flagged."""


class GuardFigures(Record):
    """What a guard costs, and how well it detects attacks."""

    radius_threshold: float
    """The safety below which a text goes to review."""
    prediction_time_ratio: float
    """The time of a guarded prediction over that of a bare one."""
    detection: dict[str, Detection]
    """The detection figures, by the name of the version that was attacked."""
    points: dict[str, list[tuple[float, float]]] = Field(repr=False)
    """The consensus and the estimated radius of clean texts, and of attacked ones."""


class DefenseComparison(Record):
    """A model with and without the defense."""

    title: str
    """The name of the model or its architecture."""
    versions: dict[str, Scorecard]
    """Each version's scorecard, by its name in `VERSIONS`."""
    tests: list[PairedTest]
    """The changes in RDR between versions."""
    guard: GuardFigures | None
    """None if the model has no guard that scores texts."""
    training_time_ratio: float | None
    """The time of hardening over that of plain training, if both were done."""
    milliseconds: dict[str, float] = {}
    """Each version's time for one clean text, in a batch."""
    gains: list[Gain] = []
    """The rows that the defense wins and loses against each baseline."""
    maybe_seen: bool = False
    """Whether the test rows come from data on which the model may have been trained before."""

    meaning_of_right: str | None = Field(default=None, exclude_if=lambda text: text is None)
    """The sentence that says when a row counts as right, if that needs saying."""

    @property
    def titles(self) -> dict[str, str]:
        """The title of each of its versions, in the order in which they are shown."""
        titles = {name: title for name, title in VERSIONS.items() if name in self.versions}
        return titles if "hardened" in titles else titles | {"guarded": "Guarded"}

    @property
    def times(self) -> tuple[float, float] | None:
        """The milliseconds for one clean text, without the defense and with it."""
        if not self.milliseconds:
            return None
        defended = "guarded" if "guarded" in self.versions else "hardened"
        return self.milliseconds["standard"], self.milliseconds[defended]

    @property
    def defended(self) -> Scorecard:
        """The version that is saved: the guarded one, if there is a guard."""
        return self.versions.get("guarded") or self.versions["hardened"]


class HardenResult(Result):
    """The result of `harden`."""

    command: str = "harden"
    """The command that made this result."""
    verdict: str = ""
    """The finding in a few sentences."""
    guard_alone: bool = False
    """Whether the folder holds only a guard, for `with_guard`, and no weights."""
    model: ModelInfo
    """The hardened model's name and labels."""
    data: DataInfo
    """The rows that it was trained on."""
    settings: SavedSettings = Field(repr=False)
    """The settings, with the defaults that were used."""
    seconds: float
    """The time of training and calibration."""
    comparison: DefenseComparison | None = Field(repr=False)
    """The audit of each version. None with `audit_rows=0`."""
    rows: list[LossPoint] = Field(exclude=True, repr=False)
    """The loss curve."""
    trained: Any = Field(default=None, exclude=True, repr=False)
    """The guarded model. The whole result may also be passed wherever a model is wanted."""
    standard: Any = Field(default=None, exclude=True, repr=False)
    """The model that it was compared with."""
    estimator: Any = Field(default=None, exclude=True, repr=False)
    """With `retrain`, the refitted clone of a scikit-learn estimator. It is never saved."""


VERSIONS = {
    "standard": "Standard",
    "threshold": "Standard, with a confidence threshold",
    "hardened": "Hardened weights alone",
    "guarded": "Hardened and guarded",
}
"""The title of each version, in the order in which they are shown."""
