"""A study's file, and its result."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from textarmor.commands.harden.result import DefenseComparison
from textarmor.core.records import Interval, Record
from textarmor.defenses.options import DefenseOptions
from textarmor.explanations.drift import Drift
from textarmor.pages.result import DataInfo, Result
from textarmor.poisoning.poisons import PoisonKind
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import LossPoint

CLEAN = "none"


class Phrases(Record):
    model_config = ConfigDict(extra="forbid")

    corrupt: str | None = None
    insert: str | None = None
    contradict: dict[str, str] = {}


class StudySpec(Record):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    train: str
    test: str
    models: list[str] = Field(min_length=1)
    poisons: list[Literal[PoisonKind, "none"]] = []
    rates: list[Annotated[float, Field(ge=0, le=1)]] = []
    defenses: list[Literal["none", "dual-armor", "scan"]] = Field(default=["none"], min_length=1)
    attacks: list[str] = []
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(default=[0], min_length=1)

    train_rows: int | None = Field(default=None, ge=2)
    test_rows: int | None = Field(default=None, ge=1)
    attack_rows: int = Field(default=100, ge=1)
    max_edits: list[Annotated[int, Field(ge=1)]] = Field(default=[3], min_length=1)
    min_similarity: float | None = Field(default=None, ge=0, le=1)
    explain_rows: int = Field(default=10, ge=0)
    explain_samples: int = Field(default=5000, ge=4, le=1_000_000)
    threads: int = Field(default=1, ge=1)
    text_column: str | None = None
    label_column: str | None = None
    labels: list[str] | None = None

    phrases: Phrases = Phrases()
    trigger: str | None = None
    target: str | None = None
    clean_label: bool = False
    training: dict[str, TrainingOptions] = {}
    armor: DefenseOptions = DefenseOptions()

    @property
    def needs_torch(self) -> bool:
        """Whatever the models are."""
        return bool(self.attacks) or self.defenses != ["none"]


class Coordinates(Record):
    model: str
    poison: str
    rate: float
    defense: str

    @property
    def name(self) -> str:
        """Of the model with its defence."""
        return self.model if self.defense == "none" else f"{self.model} + {self.defense}"

    @property
    def title(self) -> str:
        return "clean" if self.poison == CLEAN else f"{self.poison} {self.rate * 100:g}%"


class Cell(Coordinates):
    seed: int
    key: str
    error: str | None = None
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    poisoned_rows: int | None = None
    removed_rows: int | None = None
    poison_removed: float | None = None
    """The share of the poisoned rows that a scan removed."""
    poison_reached: float | None = None
    """The share of the poisoned rows whose change lay within what the model reads."""
    phrase_accuracy: float | None = None
    """On test rows that were given the poison's phrase."""
    backdoor_success: float | None = None
    backdoor_floor: float | None = None
    """The same rate for the model trained on clean data."""
    robust_accuracy: float | None = None
    mean_rdr: float | None = None
    review_rate: float | None = None
    attacks: dict[str, dict[str, float | None]] = {}
    drift: float | None = None
    entropy: float | None = None
    spread: float | None = None
    seconds: float | None = None
    confusion: list[list[int]] = Field(default=[], repr=False)
    losses: list[LossPoint] = Field(default=[], repr=False)


class Group(Coordinates, Drift):
    """The cells that differ only in their seed."""

    seeds: int
    accuracy: float
    deviation: float | None
    change: float | None = None
    """In accuracy, from the clean cells."""
    change_interval: Interval | None = None
    """By paired bootstrap over the test rows."""
    p_value: float | None = None
    """Welch's test against the clean cells, Holm-corrected within the model."""
    means: dict[str, float] = {}
    """Of the cells' other figures."""


class Harm(Record):
    """Each poison's mean change in accuracy over the rates, for one model."""

    model: str
    changes: dict[str, float]
    most: str
    least: str


class Showcase(Record):
    """One text's word weights under a model's clean and poisoned versions."""

    model: str
    text: str
    towards: str
    weights: dict[str, dict[str, float]]


class StudyResult(Result):
    command: str = "study"
    verdict: str
    settings: StudySpec = Field(repr=False)
    labels: tuple[str, ...]
    train: DataInfo
    test: DataInfo
    cells: list[Cell] = Field(repr=False)
    groups: list[Group] = Field(repr=False)
    harms: list[Harm]
    showcases: list[Showcase] = Field(repr=False)
    duels: list[DefenseComparison] = Field(repr=False)
    rows: list[Cell] = Field(exclude=True, repr=False)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(cell.name for cell in self.cells))

    @property
    def broke(self) -> bool:
        return any(cell.error for cell in self.cells)
