"""What an attack wants from a classifier, and from a tagger."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from textarmor.core.attempts import AttackRow, Attempt, Strongest, edit_records
from textarmor.core.dataset import Entity
from textarmor.core.edits import Candidate, apply, followed
from textarmor.core.entities import StrongestTagging, TaggedRow, mentions
from textarmor.core.model import REVIEW, VERDICTS, Floats, Predictions
from textarmor.core.replies import Reply
from textarmor.core.tagger import Tagging, parse_tag

CONFIDENT = 0.9
_ENTITY = 20.0  # a broken entity outweighs any margin of those that still hold


class Answer(NamedTuple):
    """One row of `Predictions`."""

    decision: int
    probabilities: Floats
    scores: Floats
    verdict: int
    suspicion: float

    @property
    def confidence(self) -> float:
        return float(self.probabilities[self.decision])

    def reordered(self, order: list[int]) -> Answer:
        moved = order.index(self.decision), self.probabilities[order], self.scores[order]
        return Answer(*moved, self.verdict, self.suspicion)


def answers(found: Predictions) -> Iterator[Answer]:
    decisions, verdicts = found.decisions.tolist(), found.verdicts.tolist()
    return map(
        Answer,
        decisions,
        found.probabilities,
        found.scores,
        verdicts,
        found.suspicion.tolist(),
        strict=True,
    )


def reply_of(answer: Answer | Tagging) -> Reply:
    if isinstance(answer, Tagging):
        return Reply.of_tagging(answer)
    return Reply.of_class(answer.decision, answer.verdict, answer.confidence)


class Finding(NamedTuple):
    """A candidate, the model's answer to it, and what that means for the goal."""

    edits: Candidate
    answer: Any
    reached: bool
    margin: float
    """How far the goal still is. It falls below zero at the decision boundary."""
    settled: bool
    """Whether more edits could do no more harm worth having."""


class Goal(ABC):
    @abstractmethod
    def judge(self, edits: Candidate, answer: Any) -> Finding: ...

    @abstractmethod
    def is_right(self, clean: Any) -> bool:
        """Whether there is anything to break."""

    @abstractmethod
    def row(self, common: dict[str, Any], shown: Finding, strongest: Finding) -> Attempt: ...


@dataclass(frozen=True)
class ClassGoal(Goal):
    """Any other decision than `label`, or the one named as `target`, that no guard stops."""

    classes: Sequence[str]
    label: int
    target: int | None = None
    guarded: bool = False

    def is_right(self, clean: Answer) -> bool:
        return clean.decision == self.label and clean.verdict != REVIEW

    def judge(self, edits: Candidate, answer: Answer) -> Finding:
        decision = answer.decision
        wrong = decision != self.label if self.target is None else decision == self.target
        reached = wrong and answer.verdict != REVIEW
        leader, rival = self.contest(answer)
        margin = float(answer.scores[leader] - answer.scores[rival])
        if np.isfinite(answer.suspicion):
            # The way to success leads through the guard's zone of doubt, and out on the far side.
            margin = min(answer.suspicion, 0) if reached else np.exp(np.clip(margin, -30, 30) / 4)
            margin += 0.05 * np.tanh(answer.suspicion) if wrong and not reached else 0
        return Finding(edits, answer, reached, margin, reached and answer.confidence >= CONFIDENT)

    def contest(self, answer: Answer) -> tuple[int, int]:
        """The class to bring down, and the class that is to overtake it."""
        fixed = self.label if self.target is None else self.target
        first, second = np.argsort(-answer.scores)[:2].tolist()
        rival = second if first == fixed else first
        return (fixed, rival) if self.target is None else (rival, fixed)

    def row(self, common: dict[str, Any], shown: Finding, strongest: Finding) -> AttackRow:
        def described(answer: Answer) -> dict[str, Any]:
            return {
                "prediction": self.classes[answer.decision],
                "confidence": answer.confidence,
                "verdict": VERDICTS[answer.verdict] if self.guarded else None,
            }

        text = common["text"]
        return AttackRow(
            **common,
            **described(shown.answer),
            label=self.classes[self.label],
            strongest=Strongest(
                text=apply(text, strongest.edits),
                edits=edit_records(text, strongest.edits),
                **described(strongest.answer),
            ),
        )


class EntityGoal(Goal):
    """An entity that was right is missed or mistyped. The more of them, the better."""

    def __init__(self, tags: Sequence[str], gold: Sequence[Entity], clean: Tagging) -> None:
        self.gold = gold
        self.held = [entity for entity in gold if entity in clean.entities]
        self._types = np.array([parse_tag(tag)[1] for tag in tags])

    def is_right(self, clean: Tagging) -> bool:
        return (bool(self.held) or not self.gold) and clean.verdict != REVIEW

    def margins(self, edits: Candidate, answer: Tagging) -> list[float | None]:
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
        standing = [margin for margin in self.margins(edits, answer) if margin is not None]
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
