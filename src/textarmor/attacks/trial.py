"""One attack on one text. A search suggests candidates, and only the trial declares a success."""

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from textarmor.attacks.confirmation import Confirmer
from textarmor.attacks.constraint import SemanticConstraint
from textarmor.attacks.edit_space import EditSpace
from textarmor.attacks.limits import AttackTraits, Limits
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.victim import Victim
from textarmor.attacks.white_box import GradientRequest
from textarmor.core.arrays import Floats
from textarmor.core.dataset import Example
from textarmor.core.edits import Candidate, apply
from textarmor.core.replies import Query, spread_sample
from textarmor.tasks.goal import Finding, Goal
from textarmor.tasks.model import Answer, Gradient
from textarmor.text.words import Word, find_words

MOST_WORDS = 20_000  # a search edits only the first so many words of a text
_DRAFT_ERROR = 0.25  # a smaller margin may be a success in the model's own precision
_SHORT_TEXT = 64  # words
_CHARACTERS_AT_ONCE = 4_000_000  # the total length of the edited texts in one batch
_MOST_FLUKES = 24  # seeming successes that are tried in turn on a model that answers by chance
_MOST_PREFERRED = 3  # better-liked successes in draft that are put to the model in turn
_SAVED_QUERIES = 8


class OutOfQueries(Exception):
    """Ends a search that asks for more than `max_queries`."""


class Trial:
    """All that a search works with.

    It takes edits from `space`, may filter candidates by `constraint`, and passes them to
    `attempt`. The trial counts and caches the queries, and sets `success` once one is confirmed.
    """

    def __init__(
        self,
        attack: AttackTraits,
        limits: Limits,
        victim: Victim,
        constraint: SemanticConstraint,
        example: Example,
        goal: Goal,
        clean: Answer,
        rng: np.random.Generator,
        by_chance: bool = False,
    ) -> None:
        self._attack = attack
        self.limits = limits
        self.victim = victim
        self.constraint = constraint
        self.goal = goal
        self.rng = rng
        self.row = example.row
        self.input = example.input
        self.text = example.text
        self.label: Hashable = example.label
        self.space = EditSpace(example.text, attack, limits)
        self.confirmer = Confirmer(victim, example.input, goal, by_chance, limits.thrifty)
        self.respells = attack.kind == "characters"
        """Whether the attack keeps the text's words, and changes only how they are written."""
        self._by_chance = by_chance
        self._trusts_draft = goal.trusts_draft and not victim.transfers

        self.max_edits = limits.budgets[-1]
        """The budget that is being searched."""
        self.queries = 0
        self.clean = goal.judge((), clean)
        self.findings: dict[Candidate, Finding] = {(): self.clean}
        """The finding for each queried candidate, from the draft or surrogate that is searched."""
        self.attempted: list[Candidate] = []
        self.success: Finding | None = None
        """The confirmed success with the fewest edits, and of those the one that is liked best."""
        self.strongest = self.clean
        """The candidate that did the model most harm."""
        self.tested = False
        """Whether the model has answered an attacked text that keeps the limits."""
        self.too_long = False
        """Whether `editable` had to leave out words that the model reads."""
        self.remarks: dict[str, object] = {}
        """More fields for the row."""

    @cached_property
    def short(self) -> bool:
        """Whether a few edits can easily take the text under the similarity limit."""
        return len(self.text.split()) <= _SHORT_TEXT

    @cached_property
    def visible(self) -> tuple[int, int]:
        """The span of the text that the searched model reads."""
        return self.victim.visible(self.input)

    @cached_property
    def editable(self) -> list[Word]:
        """The words that the model reads, and that the goal lets this attack edit."""
        start, end = self.visible
        words = [word for word in find_words(self.text) if word.end > start and word.start < end]
        self.too_long = len(words) > MOST_WORDS and self._attack.kind != "additions"
        return self.goal.editable(words[:MOST_WORDS], keeps_words=self.respells)

    @property
    def queries_left(self) -> float:
        """How many queries the search may still make. It is infinite if there is no limit."""
        return (self.limits.max_queries or math.inf) - self.queries

    @property
    def settled(self) -> bool:
        """Whether the search can stop. Under a cap, any success is enough."""
        return self.strongest.settled or (self.limits.thrifty and bool(self.success))

    def budgets(self) -> Iterator[int]:
        """Sets `max_edits` to each budget of a sweep in turn, while there is harm left to do."""
        for budget in self.limits.budgets:
            self.max_edits = budget
            yield budget
            if self.settled:
                return

    def margin(self, candidate: Candidate) -> float:
        """How far a queried candidate is from the goal."""
        return self.findings[candidate].margin

    def contest(self, candidate: Candidate = ()) -> tuple[int, int]:
        """At a queried candidate: the class to bring down, and the one to overtake it."""
        return self.goal.contest(self.findings[candidate].answer)

    def attempt(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Query candidates, and confirm the best one that reaches the goal within the limits."""
        try:
            yield from self.probe(candidates)
        finally:
            self.attempted += [candidate for candidate in candidates if candidate in self.findings]
        yield from self._confirm_best(candidates)

    def probe(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Fill `findings` for any edited texts. They cost queries, but never count as a result."""
        wanted = [c for c in dict.fromkeys(candidates) if c not in self.findings]
        affordable = wanted[: int(min(len(wanted), self.queries_left))]
        self.queries += len(affordable)
        batch_size = _CHARACTERS_AT_ONCE // len(self.text) + 1
        for batch in itertools.batched(affordable, batch_size, strict=False):
            answers = yield from batched(self.victim.draft, [self.input.edited(c) for c in batch])
            for candidate, answer in zip(batch, answers, strict=True):
                self.findings[candidate] = self.goal.judge(candidate, answer)
        if len(affordable) < len(wanted):
            raise OutOfQueries

    def gradient(self, candidate: Candidate, nudge: Floats | None = None) -> Steps[Gradient]:
        """The gradient of the margin at a candidate that has been queried. It costs one query."""
        assert self.victim.white_box
        if self.queries_left < 1:
            raise OutOfQueries
        self.queries += 1
        text = apply(self.text, candidate)
        request = GradientRequest(text, self.contest(candidate), nudge, self.input.context)
        (gradient,) = yield from batched(self.victim.white_box.gradients, [request])
        return gradient

    def replay(self, candidate: Candidate, within_budget: bool) -> Steps[None]:
        """Try a success of an earlier audit, if it keeps our limits."""
        self.space.adopt(candidate, free=not within_budget)
        if self.space.contains(candidate):
            yield from self._confirm(candidate)

    def conclude(self) -> Steps[None]:
        """Confirm a last success that the search left, or else find its strongest candidate."""
        yield from self._confirm_best(self.attempted)
        if self.success:
            yield from self._confirm_preferred()
            return
        for candidate in (yield from self._closest_failure()):
            if self._trusts_draft:
                self._update_strongest(self.findings[candidate])
            if not self._trusts_draft or self.margin(candidate) < _DRAFT_ERROR:
                yield from self._confirm(candidate)

    def sample_queries(self) -> list[Query]:
        """Some of what was asked and answered, by which a resumed run recognises the model."""
        # A search starts with the edits that it expects most of.
        tried = self.attempted[:_SAVED_QUERIES]
        tried += spread_sample(self.attempted[_SAVED_QUERIES:], _SAVED_QUERIES)
        confirmed = list(self.confirmer.findings.values())[-_SAVED_QUERIES:]
        drafts = [Query(c, self.findings[c].answer.reply, draft=True) for c in tried]
        return drafts + [Query(f.edits, f.answer.reply, draft=False) for f in confirmed]

    def _closest_failure(self) -> Steps[list[Candidate]]:
        """The failed candidate of the smallest margin that keeps the limits, if there is one."""
        failures = [c for c in self.attempted if not self.findings[c].reached]
        failures.sort(key=self.margin)
        if self._trusts_draft and not self.short:
            return failures[:1]  # only calibration uses it, so a long text is spared the checks
        if closest := (yield from self.constraint.first(failures, 1)):
            return closest
        # The smallest are the likeliest to keep the limits.
        return (yield from self.constraint.first(sorted(failures, key=len), 1))

    def _confirm_best(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Of the candidates that reach the goal in draft, take the strongest if it beats ours."""
        to_beat = self.strongest.margin if self.success else math.inf
        better = [c for c in candidates if self.findings[c].reached and self.margin(c) < to_beat]
        better.sort(key=self.margin)
        unconfirmed = [c for c in better if c not in self.confirmer.findings]
        tries = _MOST_FLUKES if self._by_chance and not self.success else 1
        for candidate in (yield from self.constraint.first(unconfirmed, tries)):
            if self._is_best(candidate) or self._by_chance or not self._trusts_draft:
                yield from self._confirm(candidate)
            else:
                self._update_strongest(self.findings[candidate])
            if self.success:
                return

    def _confirm_preferred(self) -> Steps[None]:
        """Look among the successes in draft for one that the attack likes better than ours."""
        if not self._attack.preference or self.limits.thrifty:
            return
        reached = [c for c in dict.fromkeys(self.attempted) if self.findings[c].reached]
        ranked = sorted(filter(self._is_best, reached), key=self._rank)
        for _ in range(_MOST_PREFERRED):
            waiting = [c for c in ranked if c not in self.confirmer.findings and self._is_best(c)]
            for candidate in (yield from self.constraint.first(waiting, 1)):
                yield from self._confirm(candidate)

    def _confirm(self, candidate: Candidate) -> Steps[None]:
        """Check every limit again, and ask the model as the user gave it."""
        if not self.space.contains(candidate):
            raise ValueError(f"the search of {self._attack.name} broke its limits: {candidate}")
        finding = yield from self.confirmer.check(candidate)
        self.tested = True
        if self._by_chance and not self.victim.transfers:
            self.findings[candidate] = finding  # the search must not build on a fluke
        if finding.reached:
            if not (yield from self.constraint.confirms(candidate)):
                return
            if self._is_best(candidate):
                self.success = finding
        self._update_strongest(finding)

    def _is_best(self, candidate: Candidate) -> bool:
        """Whether the candidate would be a better success to report than any so far."""
        if not self.success:
            return True
        if self.space.size(candidate) > self.space.size(self.success.edits):
            return False  # spares the preference, which may run a model
        return self._rank(candidate) < self._rank(self.success.edits)

    def _rank(self, candidate: Candidate) -> tuple[tuple[bool, int], float]:
        """A sort key that puts the smaller candidates first, and then the better liked."""
        preference = self._attack.preference
        liking = preference(self.text, candidate) if preference else 0.0
        return self.space.size(candidate), -liking

    def _update_strongest(self, finding: Finding) -> None:
        self.tested = True
        self.strongest = min(self.strongest, finding, key=lambda f: (not f.reached, f.margin))
