"""What an attack wants from a tagger."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textarmor.core.edits import Candidate, apply, followed
from textarmor.core.verdicts import REVIEW
from textarmor.data.tags import parse_tag
from textarmor.tasks.attempts import edit_records
from textarmor.tasks.goal import Finding, Goal
from textarmor.tasks.tagging.entities import Entity
from textarmor.tasks.tagging.model import Tagging
from textarmor.tasks.tagging.results import StrongestTagging, TaggedRow, mentions
from textarmor.text.words import Word

_ENTITY = 20.0  # a broken entity outweighs any margin of those that still hold


class EntityGoal(Goal):
    """An entity that was right is missed or mistyped. The more of them, the better."""

    tokenised = True

    def __init__(self, tags: Sequence[str], gold: Sequence[Entity], clean: Tagging) -> None:
        self.gold = gold
        self.held = [entity for entity in gold if entity in clean.entities]
        self.targets = self.held
        self._types = np.array([parse_tag(tag)[1] for tag in tags])

    def is_right(self, clean: Tagging) -> bool:
        return (bool(self.held) or not self.gold) and clean.verdict != REVIEW

    def why_unattackable(self) -> str | None:
        return None if self.held else "the text has no entity"

    def editable(self, words: list[Word], keeps_words: bool) -> list[Word]:
        """Typos go inside entities, and swaps outside them."""
        if keeps_words:
            return [word for word in words if _inside(word, self.held)]
        return [word for word in words if not _inside(word, self.gold)]

    def target_margins(self, edits: Candidate, answer: Tagging) -> list[float | None]:
        """For each entity that was right, the least lead of its type at a word. None if broken."""
        found: list[float | None] = []
        for entity in _moved(self.held, edits):
            words = [i for i, (a, b) in enumerate(answer.words) if entity.start <= a < entity.end]
            scores, own = answer.scores[words], self._types == entity.type
            if entity in answer.entities:
                leads = scores[:, own].max(axis=1) - scores[:, ~own].max(axis=1)
                found.append(float(np.clip(leads.min(), 0, _ENTITY - 1)))
            else:
                found.append(None)
        return found

    def judge(self, edits: Candidate, answer: Tagging) -> Finding:
        standing = [margin for margin in self.target_margins(edits, answer) if margin is not None]
        broken = (len(self.held) - len(standing)) * (answer.verdict != REVIEW)
        margin = min(standing, default=0) - _ENTITY * broken
        return Finding(edits, answer, broken > 0, margin, broken > 0 and not standing)

    def row(self, common: dict[str, Any], shown: Finding, strongest: Finding) -> TaggedRow:
        text = common["text"]
        attacked, worst = apply(text, shown.edits), apply(text, strongest.edits)
        lost = [e for e in _moved(self.held, shown.edits) if e not in shown.answer.entities]
        return TaggedRow(
            **common,
            label=mentions(attacked, _moved(self.gold, shown.edits)),
            prediction=mentions(attacked, shown.answer.entities),
            broken=mentions(attacked, lost),
            strongest=StrongestTagging(
                text=worst,
                edits=edit_records(text, strongest.edits),
                label=mentions(worst, _moved(self.gold, strongest.edits)),
                prediction=mentions(worst, strongest.answer.entities),
            ),
        )


def _moved(entities: Sequence[Entity], edits: Candidate) -> list[Entity]:
    return [Entity(*followed(e.start, e.end, edits), e.type) for e in entities]


def _inside(word: Word, entities: Sequence[Entity]) -> bool:
    return any(entity.start <= word.start < entity.end for entity in entities)
