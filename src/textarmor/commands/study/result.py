"""A study's file, and its result."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, field_validator

from textarmor.commands.harden.result import DefenseComparison
from textarmor.core.records import Interval, Record
from textarmor.defenses.options import DefenseOptions
from textarmor.explanations.drift import Drift
from textarmor.models.architectures.table import architecture_of
from textarmor.pages.result import DataInfo, Result
from textarmor.poisoning.poison import PoisonKind
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import LossPoint

CLEAN = "none"

_PAPER_DEFAULTS: dict[str, object] = {
    "guard": "heads",
    "false_alarms": 0.05,
    "search": 0,
    "consistency": 0.5,
}


class Phrases(Record):
    """What the poisons add, in place of their default phrases."""

    model_config = ConfigDict(extra="forbid")

    corrupt: str | None = None
    """The meaningless words that `corrupt` appends."""
    insert: str | None = None
    """The phrase that `insert` appends."""
    contradict: dict[str, str] = {}
    """For each class, the phrase that `contradict` appends."""


class StudySpec(Record):
    """The keys of a study's file."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    train: str
    """The training data."""
    test: str
    """The test data, which is never poisoned."""
    models: list[str] = Field(min_length=1)
    """Architectures, or Hugging Face encoders."""
    poisons: list[Literal[PoisonKind, "none"]] = []
    """The kinds of poison. The clean cells are always run."""
    rates: list[Annotated[float, Field(ge=0, le=1)]] = []
    """The shares of the training rows that each poison changes."""
    defenses: list[Literal["none", "corrector", "dual-armor", "scan"]] = Field(
        default=["none"], min_length=1
    )
    """What is done against the poison."""
    attacks: list[str] = []
    """The attacks that every trained model is audited with."""
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(default=[0], min_length=1)
    """The random seeds. The whole grid is run once with each."""

    train_rows: int | None = Field(default=None, ge=2)
    """The size of a sample of the training data."""
    test_rows: int | None = Field(default=None, ge=1)
    """The size of a sample of the test data."""
    attack_rows: int = Field(default=100, ge=1)
    """How many test rows are attacked."""
    max_edits: list[Annotated[int, Field(ge=1)]] = Field(default=[3], min_length=1)
    """The attacks' budgets."""
    min_similarity: float | None = Field(default=None, ge=0, le=1)
    """The least similarity of an attacked text to its original."""
    explain_rows: int = Field(default=10, ge=0)
    """How many test rows are explained, to measure drift."""
    explain_samples: int = Field(default=5000, ge=4, le=1_000_000)
    """The number of LIME's samples for each explained row."""
    threads: int = Field(default=1, ge=1)
    """The threads of each cell. They change how sums round, so they are part of a cell's key."""
    text_column: str | None = None
    """The column of the texts, in both sets of data."""
    edit_column: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The text of a pair that poisons and attacks change."""
    label_column: str | None = None
    """The column of the labels."""
    labels: list[str] | None = None
    """Names for labels that are numbers."""

    phrases: Phrases = Phrases()
    """What the poisons add."""
    trigger: str | None = None
    """The backdoor's phrase."""
    style: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The manner of writing of the poison `style`."""
    syntax: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The sentence template of the poison `syntax`."""
    target: str | None = None
    """The class that the backdoor brings about."""
    clean_label: bool = False
    """Whether the backdoor leaves every label as it is."""
    remove_target: bool = Field(default=False, exclude_if=lambda removes: not removes)
    """Whether the backdoor switches the target label off, in multi-label data."""
    training: dict[str, TrainingOptions] = {}
    """The training options, by model."""
    armor: DefenseOptions = Field(default={}, validate_default=True)
    """The options of the `dual-armor` defence, whose defaults are the paper's guard's."""
    corrector: DefenseOptions = DefenseOptions()
    """The options of the `corrector` defence, which is what `harden` does by default."""

    @field_validator("armor", mode="before")
    @classmethod
    def _with_paper_defaults(cls, given: object) -> object:
        return _PAPER_DEFAULTS | given if isinstance(given, dict) else given

    def hardening_options(self, defense: str) -> DefenseOptions | None:
        """The options of a defence, if it hardens the model."""
        return {"dual-armor": self.armor, "corrector": self.corrector}.get(defense)

    @property
    def is_assessed(self) -> bool:
        """Whether its models are scored as `harden` scores them."""
        return bool(self.attacks) or self.defenses != ["none"]

    def needs_torch(self, model: str) -> bool:
        """Whether that model's cells compute with torch, and so depend on the device."""
        return self.is_assessed or not architecture_of(model).is_tfidf

    def training_of(self, model: str) -> TrainingOptions:
        """The options with which that model is trained."""
        return self.training.get(model, TrainingOptions())


class Coordinates(Record):
    """A place in the grid, apart from the seed."""

    model: str
    """The architecture."""
    poison: str
    """The kind of poison, or `none`."""
    rate: float
    """The share of the training rows that were poisoned."""
    defense: str
    """The defence, or `none`."""

    @property
    def name(self) -> str:
        """The name of the model with its defence."""
        return self.model if self.defense == "none" else f"{self.model} + {self.defense}"

    @property
    def title(self) -> str:
        """The name of the poison with its rate."""
        return "clean" if self.poison == CLEAN else f"{self.poison} {self.rate * 100:g}%"


class Cell(Coordinates):
    """One trained model's figures. A figure that does not apply is None."""

    seed: int
    """The seed of the poison and of the training."""
    key: str
    """A hash of all that its figures depend on."""
    error: str | None = None
    """Why it has no figures, if it failed."""
    accuracy: float | None = None
    """The accuracy on the clean test rows. With several labels, a row is right if all are."""
    precision: float | None = None
    """The precision on the clean test rows, as a mean over the classes."""
    recall: float | None = None
    """The recall on the clean test rows, as a mean over the classes."""
    f1: float | None = None
    """The F1 on the clean test rows, as a mean over the classes."""
    poisoned_rows: int | None = None
    """How many training rows the poison changed."""
    removed_rows: int | None = None
    """How many training rows a scan removed."""
    poison_removed: float | None = None
    """The share of the poisoned rows that a scan removed."""
    poison_reached: float | None = None
    """The share of the poisoned rows whose change lay within what the model reads."""
    phrase_accuracy: float | None = None
    """The accuracy on test rows that were given the poison's phrase."""
    backdoor_success: float | None = None
    """The share of the triggered rows of other classes that get the target."""
    backdoor_floor: float | None = None
    """The `backdoor_success` of the model trained on clean data."""
    robust_accuracy: float | None = None
    """The share of the attacked rows that no attack broke."""
    mean_rdr: float | None = None
    """The share of the right answers that attacks turn wrong, as a mean over their families."""
    review_rate: float | None = None
    """The share of the clean test rows that a guard sends to review."""
    attacks: dict[str, dict[str, float | None]] = {}
    """Each attack's figures."""
    drift: float | None = None
    """How far its explanations are from the clean models'."""
    entropy: float | None = None
    """The mean entropy of its explanations, with each word's weight taken as a share."""
    spread: float | None = None
    """How many words of an explanation have a notable weight."""
    seconds: float | None = None
    """The time that the cell took."""
    confusion: list[list[int]] = Field(default=[], repr=False)
    """Counts of the test rows by label, then by prediction. Multi-label data has none."""
    losses: list[LossPoint] = Field(default=[], repr=False)
    """The loss curve."""


class Group(Coordinates, Drift):
    """The cells that differ only in their seed."""

    seeds: int
    """How many of them finished."""
    accuracy: float
    """Their mean accuracy on the clean test rows."""
    deviation: float | None
    """The accuracy's standard deviation over the seeds, if there are several."""
    change: float | None = None
    """The change in accuracy from the clean cells."""
    change_interval: Interval | None = None
    """The interval of that change, by a paired bootstrap over the test rows."""
    p_value: float | None = None
    """Welch's test against the clean cells, Holm-corrected within the model."""
    means: dict[str, float] = {}
    """The means of the cells' other figures."""


class Harm(Record):
    """Each poison's mean change in accuracy over the rates, for one model."""

    model: str
    """The model, with its defence."""
    changes: dict[str, float]
    """The mean change in accuracy, by kind of poison."""
    most: str
    """The poison that costs it most."""
    least: str
    """The poison that costs it least."""


class Showcase(Record):
    """One text's word weights under a model's clean and poisoned versions."""

    model: str
    """The model, with its defence."""
    text: str
    """The explained text. Of a pair, the one that may be edited."""
    other_text: str | None = Field(default=None, exclude_if=lambda text: text is None)
    """The other text of a pair."""
    towards: str
    """The class that the clean model predicts, which positive weights speak for."""
    weights: dict[str, dict[str, float]]
    """The word weights, by the version's title and then by word."""


class StudyResult(Result):
    """The cells of a study, and what they add up to."""

    command: str = "study"
    """The command that made it."""
    verdict: str
    """The finding in a few sentences."""
    settings: StudySpec = Field(repr=False)
    """The study's file, with the defaults that were used."""
    labels: tuple[str, ...]
    """The classes."""
    train: DataInfo
    """The training rows, before any poison."""
    test: DataInfo
    """The test rows."""
    cells: list[Cell] = Field(repr=False)
    """One for each model, poison, rate, defence and seed."""
    groups: list[Group] = Field(repr=False)
    """The cells' means over the seeds."""
    harms: list[Harm]
    """What the poisons cost each model."""
    showcases: list[Showcase] = Field(repr=False)
    """One explained text for each model."""
    duels: list[DefenseComparison] = Field(repr=False)
    """Each model with and without each defence that hardens it, on clean data."""
    rows: list[Cell] = Field(exclude=True, repr=False)
    """The cells again, which are the lines of `rows.jsonl`."""

    @property
    def names(self) -> list[str]:
        """The names of the models, each with each of its defences."""
        return list(dict.fromkeys(cell.name for cell in self.cells))

    @property
    def broke(self) -> bool:
        """Whether any cell failed."""
        return any(cell.error for cell in self.cells)
