"""The records in the results of `predict` and `audit` for a tagger."""

from collections.abc import Iterable

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.pages.formats import bounds, percent
from textarmor.tasks.attempts import Attempt, Edited
from textarmor.tasks.audit import Effort
from textarmor.tasks.tagging.entities import Entity


class Mention(Record):
    """An entity, as it is saved."""

    start: int
    """Where it starts in the text."""
    end: int
    """Where it ends."""
    type: str
    """Its type, such as PER."""
    text: str
    """Its words."""


def mentions(text: str, entities: Iterable[Entity]) -> list[Mention]:
    """The entities of a text, each with its words."""
    return [
        Mention(**entity._asdict(), text=text[entity.start : entity.end]) for entity in entities
    ]


class EntityScores(Figures):
    """Scores in which an entity is right if both its span and its type are."""

    entities: int
    """The number of gold entities."""
    precision: float | None
    """The share of the predicted entities that are right."""
    recall: float | None
    """The share of the gold entities that are found."""
    f1: float | None
    """The harmonic mean of precision and recall."""


class Recognition(EntityScores):
    """The scores over all entities."""

    per_class: dict[str, EntityScores] = Field(repr=False)
    """The scores of each type."""

    @property
    def sentence(self) -> str:
        """The main figure, for the terminal."""
        return f"Entity F1 {percent(self.f1)} ({bounds(self, 'f1')})."


class StrongestTagging(Edited):
    """The attacked text that broke most entities. F1 under attack is measured on it."""

    text: str
    """The text after the edits."""
    label: list[Mention]
    """The gold entities, where they lie in it."""
    prediction: list[Mention]
    """The entities that the model finds in it."""


class TaggedRow(Attempt):
    """One attack on one text of a tagger."""

    label: list[Mention]
    """The gold entities, where they lie in the attacked text."""
    prediction: list[Mention]
    """The entities that the model finds in the attacked text."""
    broken: list[Mention]
    """The gold entities that it found before the attack, and no longer finds."""
    strongest: StrongestTagging
    """The attacked text that broke most entities."""

    @property
    def attackable(self) -> bool:
        return bool(self.label)


class EntityRobustness(Figures):
    """What attacks did to a tagger's entities."""

    correct: int
    """The texts that have an entity which the model gets right."""
    broken: int
    """How many of the `correct` texts had an entity broken by an attack."""
    unresolved: int
    """How many of the `correct` texts the attacks reached no conclusion on."""
    robust_f1: float | None
    """The F1 on the attacked texts, or None if none could be tested."""
    rdr: float | None
    """The share of the clean F1 that was lost."""
    attacked: Recognition = Field(repr=False)
    """All the scores on the attacked texts."""


class EntityAttackFigures(EntityRobustness, Effort):
    """What one attack did to a tagger, and what it spent."""
