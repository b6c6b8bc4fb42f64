"""The engine: runs one attack on many texts at once, and turns each trial into a row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from textarmor.attacks.recipe import Attack, Limits
from textarmor.attacks.scheduler import Steps, run_together
from textarmor.attacks.trial import OutOfQueries, Trial
from textarmor.attacks.victim import Answer, Goal, Victim
from textarmor.core.audit import AttackRow, Candidates, EditRecord, Status, Strongest
from textarmor.core.dataset import Example
from textarmor.core.edits import apply
from textarmor.core.errors import cause
from textarmor.language.similarity import Similarity


@dataclass(frozen=True)
class Engine:
    victim: Victim
    encoder: Similarity
    target: int | None = None
    seed: int = 0

    def run(
        self, attack: Attack, limits: Limits, cases: Iterable[tuple[Example, Answer]]
    ) -> Iterator[AttackRow]:
        """A row for each example and its clean answer, in the order in which they finish."""
        return run_together(
            (self._attack(attack, limits, example, clean), len(example.text))
            for example, clean in cases
        )

    def _attack(
        self, attack: Attack, limits: Limits, example: Example, clean: Answer
    ) -> Steps[AttackRow]:
        goal = Goal(self.victim.model.labels.index(str(example.label)), self.target)
        rng = np.random.default_rng([self.seed, example.row])
        trial = Trial(attack, limits, self.victim, self.encoder, example.text, goal, clean, rng)
        status: Status = "misclassified"
        error = None
        if clean.decision == goal.label:
            try:
                status = yield from _search(attack, trial)
            except Exception as problem:  # one bad row must not end the run
                status, error = "error", cause(problem)
        return self._row(attack, example, trial, "success" if trial.success else status, error)

    def _row(
        self, attack: Attack, example: Example, trial: Trial, status: Status, error: str | None
    ) -> AttackRow:
        labels, text = self.victim.model.labels, example.text
        edits, answer = trial.success or ((), trial.answers[()])
        strongest = trial.strongest.answer
        return AttackRow(
            row=example.row,
            attack=attack.name,
            status=status,
            text=text,
            label=labels[trial.goal.label],
            adversarial=apply(text, edits) if edits else None,
            prediction=labels[answer.decision],
            confidence=answer.probabilities[answer.decision],
            edits=[EditRecord(old=text[e.start : e.end], **e._asdict()) for e in edits],
            similarity=trial.similarities.get(edits) if edits else None,
            queries=trial.queries,
            strongest=Strongest(
                text=apply(text, trial.strongest.edits),
                prediction=labels[strongest.decision],
                confidence=strongest.probabilities[strongest.decision],
            ),
            candidates=Candidates(**trial.counts),
            error=error,
        )


def _search(attack: Attack, trial: Trial) -> Steps[Status]:
    if not trial.words:
        return "not_applicable"
    status: Status = "failed"
    try:
        yield from attack.search(trial)
    except OutOfQueries:
        status = "out_of_queries"
    yield from trial.conclude()
    return status if trial.attempted or status != "failed" else "not_applicable"
