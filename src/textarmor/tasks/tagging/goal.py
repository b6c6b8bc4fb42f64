"""What an attack wants from a tagger."""

from collections.abc import Mapping, Sequence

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

_BROKEN_WEIGHT = 20.0  # a broken entity outweighs any margin of those that still hold


class EntityGoal(Goal[Tagging]):
    """Make the model miss or mistype the entities that it got right, and as many as possible."""

    tokenised = True

    def __init__(self, tags: Sequence[str], gold: Sequence[Entity], clean: Tagging) -> None:
        self.gold = gold
        self.targets: list[Entity] = [entity for entity in gold if entity in clean.entities]
        self._types = np.array([parse_tag(tag)[1] for tag in tags])

    def is_right(self, clean: Tagging) -> bool:
        missed_all = bool(self.gold) and not self.targets
        return not missed_all and clean.verdict != REVIEW

    def why_unattackable(self) -> str | None:
        return None if self.targets else "the text has no entity"

    def editable(self, words: list[Word], keeps_words: bool) -> list[Word]:
        """Typos go inside entities, and swaps outside them."""
        if keeps_words:
            return [word for word in words if _inside(word, self.targets)]
        return [word for word in words if not _inside(word, self.gold)]

    def target_margins(self, edits: Candidate, answer: Tagging) -> list[float | None]:
        return [self._margin(entity, answer) for entity in _moved(self.targets, edits)]

    def _margin(self, entity: Entity, answer: Tagging) -> float | None:
        """The least margin of the entity's type at any of its words. None if it is not found."""
        if entity not in answer.entities:
            return None
        inside = [entity.start <= start < entity.end for start, _ in answer.words]
        scores = answer.scores[inside]
        of_type = self._types == entity.type
        margins = scores[:, of_type].max(axis=1) - scores[:, ~of_type].max(axis=1)
        return float(np.clip(margins.min(), 0, _BROKEN_WEIGHT - 1))

    def judge(self, edits: Candidate, answer: Tagging) -> Finding[Tagging]:
        standing = [margin for margin in self.target_margins(edits, answer) if margin is not None]
        broken = 0 if answer.verdict == REVIEW else len(self.targets) - len(standing)
        margin = min(standing, default=0) - _BROKEN_WEIGHT * broken
        reached = broken > 0
        return Finding(edits, answer, reached, margin, settled=reached and not standing)

    def row(
        self, common: Mapping[str, object], shown: Finding[Tagging], strongest: Finding[Tagging]
    ) -> TaggedRow:
        text = str(common["text"])
        attacked = apply(text, shown.edits)
        targets = _moved(self.targets, shown.edits)
        broken = [entity for entity in targets if entity not in shown.answer.entities]
        return TaggedRow.model_validate(
            {
                **common,
                "label": mentions(attacked, _moved(self.gold, shown.edits)),
                "prediction": mentions(attacked, shown.answer.entities),
                "broken": mentions(attacked, broken),
                "strongest": self._strongest(text, strongest),
            }
        )

    def _strongest(self, text: str, finding: Finding[Tagging]) -> StrongestTagging:
        attacked = apply(text, finding.edits)
        return StrongestTagging(
            text=attacked,
            edits=edit_records(text, finding.edits),
            label=mentions(attacked, _moved(self.gold, finding.edits)),
            prediction=mentions(attacked, finding.answer.entities),
            in_review=finding.answer.verdict == REVIEW,
        )


def _moved(entities: Sequence[Entity], edits: Candidate) -> list[Entity]:
    """The entities, where they lie after the edits."""
    return [Entity(*followed(start, end, edits), name) for start, end, name in entities]


def _inside(word: Word, entities: Sequence[Entity]) -> bool:
    return any(entity.start <= word.start < entity.end for entity in entities)
