"""The engine: runs one attack on many texts at once, and turns each trial into a row."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from textarmor.attacks.chance import Chance
from textarmor.attacks.constraint import SemanticConstraint
from textarmor.attacks.limits import Limits
from textarmor.attacks.recipe import Attack
from textarmor.attacks.reviews import (
    ReviewGoal,
    ReviewTrial,
    doubting,
    keep_review_found,
    keep_review_met,
)
from textarmor.attacks.scheduler import Steps, batched, run_together
from textarmor.attacks.searches.words import word_search
from textarmor.attacks.trial import MOST_WORDS, OutOfQueries, Trial
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.edits import apply
from textarmor.core.errors import cause
from textarmor.core.replies import Query
from textarmor.core.verdicts import REVIEW
from textarmor.models.meter import CapReached
from textarmor.tasks.attempts import CUT_SHORT, UNTRIED, Attempt, Candidates, Status, edit_records
from textarmor.tasks.model import Answer
from textarmor.tasks.table import task_of
from textarmor.text.judge import FILTER, Judge, load_judge
from textarmor.text.similarity import Similarity, load_similarity


class Attacked(NamedTuple):
    """The outcome of one attack on one example."""

    row: Attempt
    queries: list[Query]
    """A sample of what the model was asked for it."""
    margin: float
    """How near the strongest candidate came to the goal."""


@dataclass(frozen=True)
class Engine:
    """Attacks one model. The searches of many texts share its batches."""

    victim: Victim
    device: torch.device
    target: int | None = None
    """The index of the label that attacks must bring about, if any."""
    seed: int = 0
    earlier: Mapping[tuple[str, int], Attempt] = field(default_factory=dict)
    """Successes of another audit by attack and row. They are replayed where the search fails."""
    similarity: Similarity | None = None
    """The model that measures similarity. By default, the English one."""
    entailment_filter: Callable[[], Judge] | None = None
    """Loads the entailment filter, for an attack that needs one. By default, the English one."""
    source: int | None = None
    """The index of the label that attacks must escape, if the user chose one."""

    def run(
        self,
        attack: Attack,
        limits: Limits,
        cases: Iterable[tuple[Example, Answer]],
        chance: Chance,
    ) -> Iterator[Attacked]:
        """A row for each example and its clean answer, in the order in which they finish."""
        return run_together(
            (self.attack(attack, limits, example, clean, chance), len(example.text))
            for example, clean in cases
        )

    def entailment(self, attack: Attack, limits: Limits) -> Judge | None:
        """The attack's filter, if any. A paraphrase always has one, since its generator drifts."""
        wanted = attack.kind == "sentences" or (attack.entailed and limits.language_rules)
        return self._filter if wanted else None

    @cached_property
    def _similarity(self) -> Similarity:
        return self.similarity or load_similarity(self.device)

    @cached_property
    def _filter(self) -> Judge:
        if self.entailment_filter:
            return self.entailment_filter()
        return load_judge(self.device, FILTER)

    def attack(
        self, attack: Attack, limits: Limits, example: Example, clean: Answer, chance: Chance
    ) -> Steps[Attacked]:
        """One attack on one example, to be run together with others."""
        trial = self._trial(attack, limits, example, clean, chance)
        status = _status_without_search(trial, chance)
        try:
            status = status or (yield from self._search(attack, trial))
            if self.victim.model.guarded and trial.tested and not trial.success:
                yield from self._search_for_review(attack, trial, example, chance)
        except CapReached:
            status = "out_of_queries"
            if not trial.success:
                trial.queries = len(trial.findings) - 1  # the clean text's finding is no query
                trial.remarks["reason"] = CUT_SHORT if trial.queries else UNTRIED
        except Exception as problem:  # one bad row must not end the run
            status = "error"
            trial.remarks["error"] = cause(problem)
        row = _row(attack, trial, status)
        return Attacked(row, trial.sample_queries(), trial.strongest.margin)

    def untried(self, attack: Attack, example: Example, clean: Answer, chance: Chance) -> Attempt:
        """The example's row if the cap leaves no query for the attack."""
        trial = self._trial(attack, Limits(), example, clean, chance)
        if status := _status_without_search(trial, chance):
            return _row(attack, trial, status)
        return _row(attack, trial, "failed").stopped_by_cap()

    def _trial(
        self, attack: Attack, limits: Limits, example: Example, clean: Answer, chance: Chance
    ) -> Trial:
        model = self.victim.model
        goal = task_of(model).goal(model, example, clean, self.target, self.source)
        entailment = self.entailment(attack, limits)
        constraint = SemanticConstraint(
            example.text, limits.min_similarity, self._similarity, entailment
        )
        rng = np.random.default_rng([self.seed, example.row])
        return Trial(
            attack, limits, self.victim, constraint, example, goal, clean, rng, chance.found
        )

    def _search_for_review(
        self, attack: Attack, trial: Trial, example: Example, chance: Chance
    ) -> Steps[None]:
        """After a search that failed, look for a text that the guard sends to review."""
        if (yield from keep_review_met(trial)) or self.victim.transfers or not trial.queries_left:
            return
        second = ReviewTrial(
            attack,
            trial.limits,
            self._doubting,
            trial.constraint,
            example,
            ReviewGoal(trial.goal),
            trial.clean.answer,
            np.random.default_rng([self.seed, example.row]),
            chance.found,
        )
        second.first = trial
        second.queries = trial.queries
        yield from self._search(attack, second)
        trial.queries = second.queries
        yield from keep_review_found(second, attack.budgeted)

    @cached_property
    def _doubting(self) -> Victim:
        return doubting(self.victim)

    def _search(self, attack: Attack, trial: Trial) -> Steps[Status]:
        """Run the attack. The status is the row's, unless the trial has a success."""
        if self.victim.transfers:
            (surrogate_answer,) = yield from batched(self.victim.draft, [trial.input.edited()])
            trial.findings[()] = trial.goal.judge((), surrogate_answer)
        if attack.propose:
            proposals = {word: list(attack.propose(word)) for word in trial.editable}
            yield from trial.space.offer(proposals)
        search = attack.search or word_search
        status: Status = "failed"
        try:
            yield from search(trial)
        except OutOfQueries:
            status = "out_of_queries"
        yield from trial.conclude()
        earlier = self.earlier.get((attack.name, trial.row))
        if earlier and not trial.success:
            yield from trial.replay(earlier.candidate, earlier.within_budget)
            trial.remarks["replayed"] = bool(trial.success)
        if trial.success or status != "failed":
            return status
        return _failure_status(trial)


def _status_without_search(trial: Trial, chance: Chance) -> Status | None:
    """The status of a row that is not to be attacked."""
    clean = trial.clean.answer
    if not trial.goal.is_right(clean):
        return "in_review" if clean.verdict == REVIEW else "misclassified"
    if trial.row in chance.rows:
        return _untested(trial, "the model's answer to the clean text varies by chance")
    if reason := trial.goal.why_unattackable():
        return _untested(trial, reason)
    return None


def _failure_status(trial: Trial) -> Status:
    """A search that found nothing counts as failed only if it tested the whole text."""
    if not trial.tested:
        return _untested(trial, "no edit was found that the rules and limits allow")
    if trial.too_long:
        trial.remarks["partial"] = True
        return _untested(trial, f"only the first {MOST_WORDS:,} words were searched")
    return "failed"


def _untested(trial: Trial, reason: str) -> Status:
    trial.remarks["reason"] = reason
    return "not_applicable"


def _row(attack: Attack, trial: Trial, status: Status) -> Attempt:
    """The trial's success as a row. Without one, the row describes the clean text."""
    shown = trial.success or trial.clean
    counts = trial.space.counts + trial.constraint.counts + trial.confirmer.counts
    fields: dict[str, object] = {
        "row": trial.row,
        "attack": attack.name,
        "status": "success" if trial.success else status,
        "text": trial.text,
        "adversarial": apply(trial.text, shown.edits) if shown.edits else None,
        "edits": edit_records(trial.text, shown.edits),
        "within_budget": attack.budgeted and trial.space.within_budget(shown.edits),
        "similarity": trial.constraint.similarities.get(shown.edits) if shown.edits else None,
        "queries": trial.queries,
        "candidates": Candidates(**counts),
    }
    return trial.goal.row(fields | trial.remarks, shown, trial.strongest)
