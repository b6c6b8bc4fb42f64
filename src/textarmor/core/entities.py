"""The results of `predict` and `audit` for a tagger."""

from collections.abc import Iterable

from pydantic import Field, computed_field

from textarmor.core.attempts import Attempt, Edited
from textarmor.core.audit import Audit, Effort
from textarmor.core.dataset import Entity
from textarmor.core.prediction import PredictSettings
from textarmor.core.results import DataInfo, Figures, ModelInfo, Record, Result


class Mention(Record):
    start: int
    end: int
    type: str
    text: str


def mentions(text: str, entities: Iterable[Entity]) -> list[Mention]:
    return [Mention(**e._asdict(), text=text[e.start : e.end]) for e in entities]


class EntityScores(Figures):
    """An entity is right if its span and its type are."""

    entities: int
    precision: float | None
    recall: float | None
    f1: float | None


class Recognition(EntityScores):
    per_class: dict[str, EntityScores] = Field(repr=False)


class TaggingRow(Record):
    row: int
    text: str
    label: list[Mention] | None
    prediction: list[Mention]
    tokens: list[str]
    tags: list[str]
    verdict: str | None


class TaggingResult(Result):
    command: str = "predict"
    model: ModelInfo
    data: DataInfo
    settings: PredictSettings = Field(repr=False)
    counts: dict[str, int]
    """How many entities of each type were found."""
    f1: float | None
    clean: Recognition | None = Field(repr=False)
    rows: list[TaggingRow] = Field(exclude=True, repr=False)


class StrongestTagging(Edited):
    """The attacked text that broke most entities. F1 under attack is measured on it."""

    text: str
    label: list[Mention]
    prediction: list[Mention]


class TaggedRow(Attempt):
    label: list[Mention]
    """The gold entities, where they lie in the attacked text."""
    prediction: list[Mention]
    broken: list[Mention]
    strongest: StrongestTagging


class EntityRobustness(Figures):
    correct: int
    """The texts that have an entity which the model gets right."""
    broken: int
    unresolved: int
    robust_f1: float | None
    rdr: float | None
    """The share of the clean F1 that was lost."""
    attacked: Recognition = Field(repr=False)


class EntityAttackFigures(EntityRobustness, Effort):
    pass


class EntityAuditResult(Audit):
    clean: Recognition
    attacks: dict[str, EntityAttackFigures]
    worst_case: EntityRobustness
    rows: list[TaggedRow] = Field(exclude=True, repr=False)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def robust_f1(self) -> float | None:
        return self.worst_case.robust_f1
