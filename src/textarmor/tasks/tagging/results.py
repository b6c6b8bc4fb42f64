"""The results of `predict` and `audit` for a tagger."""

from collections.abc import Iterable

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.pages.formats import bounds, percent
from textarmor.tasks.attempts import Attempt, Edited
from textarmor.tasks.audit import Effort
from textarmor.tasks.tagging.entities import Entity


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

    @property
    def sentence(self) -> str:
        return f"Entity F1 {percent(self.f1)} ({bounds(self, 'f1')})."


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

    @property
    def attackable(self) -> bool:
        return bool(self.label)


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
