"""The records in the results of `predict` and `audit` for a tagger."""

import re
from collections.abc import Iterable

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.pages.formats import bounds, percent
from textarmor.tasks.attempts import NOTHING, Attempt, Edited, TrainingRow
from textarmor.tasks.audit import Effort
from textarmor.tasks.tagging.entities import Entity, entities_of, tags_of

_WRONG_SPAN = "(wrong span)"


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
    in_review: bool = Field(default=False, exclude_if=lambda in_review: not in_review)
    """Whether a guard sends it to review."""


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

    @property
    def confusions(self) -> list[tuple[str, str]]:
        return [(entity.type, self._in_place_of(entity)) for entity in self.broken]

    @property
    def mistake(self) -> str:
        endings = {NOTHING: "is missed", _WRONG_SPAN: "gets the wrong span"}
        parts = []
        for entity in self.broken:
            given = self._in_place_of(entity)
            parts.append(f"{entity.type} “{entity.text}” {endings.get(given, f'read as {given}')}")
        return ", ".join(parts)

    def _in_place_of(self, lost: Mention) -> str:
        """The type that the model gives where it lost an entity."""
        for entity in self.prediction:
            if entity.start < lost.end and lost.start < entity.end:
                return _WRONG_SPAN if entity.type == lost.type else entity.type
        return NOTHING

    def training_row(self) -> TrainingRow | None:
        assert self.adversarial is not None
        tokens = list(re.finditer(r"[^ ]+", self.adversarial))
        spans = [token.span() for token in tokens]
        gold = tuple(Entity(entity.start, entity.end, entity.type) for entity in self.label)
        tags = tags_of(spans, gold)
        if entities_of(spans, tags) != gold:  # an edit joined an entity to its neighbour
            return None
        return {"tokens": [token[0] for token in tokens], "tags": tags}

    @property
    def reviewed(self) -> bool:
        return self.status == "in_review" or self.strongest.in_review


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
