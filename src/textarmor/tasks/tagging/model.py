"""What the rest of the package asks of a model that finds entities."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.input import Text
from textarmor.core.replies import Reply
from textarmor.core.verdicts import ACCEPT
from textarmor.data.tags import parse_tag
from textarmor.tasks.model import Model
from textarmor.tasks.tagging.entities import Entity, Spans


class Tagging(NamedTuple):
    """A tagger's answer to one text."""

    entities: tuple[Entity, ...]
    words: Spans
    """The start and end of each word that got a tag."""
    scores: Floats
    """Each word's log-probability of each tag."""
    verdict: int = ACCEPT
    suspicion: float = -np.inf
    """The guard's score, if it has one. A text above 0 goes to review."""

    @property
    def reply(self) -> Reply:
        spans = [f"{entity.start}-{entity.end}:{entity.type}" for entity in self.entities]
        confidence = np.exp(self.scores.max(axis=1)).mean() if self.scores.size else 1
        return Reply(f"{spans} {self.verdict}", round(float(confidence), 5))

    def reordered(self, order: list[int]) -> Tagging:
        return self._replace(scores=self.scores[:, order])


class Tagger(Model, ABC):
    """A model that finds entities. Its `labels` are tags, such as O, B-PER and I-PER."""

    task = "tagging"
    tokenised: bool = False
    """Whether texts come as tokens with spaces between, as tagged data does."""

    @abstractmethod
    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        """Find the entities in each text. A `draft` may be in lower precision."""

    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> list[Tagging]:
        return self.tag(self.single(texts), draft=draft)

    def imitate(self, model: Self, order: Sequence[int]) -> None:
        self.tokenised = model.tokenised

    @property
    def types(self) -> list[str]:
        """The entity types that its tags name, sorted."""
        return sorted({parse_tag(tag)[1] for tag in self.labels} - {""})
