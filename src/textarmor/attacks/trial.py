"""One attack on one text. The trial keeps the limits and the cache, and alone judges success."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched as chunks
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from textarmor.attacks.chance import MOST_DISSENT, VOTES
from textarmor.attacks.limits import BatchedRule, Constraints, Limits
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.screen import SemanticConstraint
from textarmor.attacks.victim import Slope, Victim
from textarmor.core.arrays import Floats
from textarmor.core.dataset import Example
from textarmor.core.edits import Candidate, Edit, apply, words_changed
from textarmor.core.replies import Query, spread_sample
from textarmor.tasks.goal import Finding, Goal
from textarmor.tasks.model import Gradient
from textarmor.text.words import Word, find_words

_DRAFT_ERROR = 0.25  # a smaller margin may be a success in the model's own precision
_SHORT_TEXT = 64  # words
MOST_WORDS = 20_000
_CHARACTERS_AT_ONCE = 4_000_000  # of edited copies of the text
_REPEATS = 4  # further calls in a row that confirm a success against a black box
_MOST_CHANCES = 24  # seeming successes that are tried in turn on a model that answers by chance
_SAVED_QUERIES = 8


class OutOfQueries(Exception):
    """Ends a search that asks for more than `max_queries`."""


class Trial:
    def __init__(
        self,
        attack: Constraints,
        limits: Limits,
        victim: Victim,
        screen: SemanticConstraint,
        example: Example,
        goal: Goal,
        clean: Any,
        rng: np.random.Generator,
        by_chance: bool = False,
    ) -> None:
        self.limits, self.victim, self.screen = limits, victim, screen
        self.row, self.text, self.goal, self.rng = example.row, example.text, goal, rng
        self.input = example.input
        self.label: Hashable = example.label
        self._attack = attack
        self._by_chance = by_chance
        self._rules = attack.rules * limits.language_rules + limits.rules
        self.max_edits = limits.budgets[-1]
        self.queries = 0
        self.counts: Counter[str] = Counter()
        self.remarks: dict[str, Any] = {}
        """More fields for the row."""
        self.clean = goal.judge((), clean)
        self.findings: dict[Candidate, Finding] = {(): self.clean}
        """As the search sees them."""
        self.attempted: list[Candidate] = []
        self.success: Finding | None = None
        """The confirmed success with the fewest edits."""
        self.strongest = self.clean
        """The candidate that did the model most harm."""
        self.options: dict[Word, tuple[str, ...]] = {}
        """What a search among words may do to each of them."""
        self._permitted: dict[tuple[int, int], set[str]] = {}
        self._free: set[Edit] = set()
        self._confirmed: dict[Candidate, Finding] = {}
        self.tested = False
        """Whether the model has answered an attacked text that keeps the limits."""
        self.too_long = False
        """Whether the model reads more words than a search can take on."""
        self._trusts_draft = goal.trusts_draft and not victim.transfers

    @cached_property
    def short(self) -> bool:
        """Whether a few edits can easily take the text under the similarity limit."""
        return len(self.text.split()) <= _SHORT_TEXT

    @cached_property
    def visible(self) -> tuple[int, int]:
        return self.victim.searched.visible(self.text)

    @cached_property
    def editable(self) -> list[Word]:
        """The words that the model reads. For a tagger, typos go in entities and swaps outside."""
        start, end = self.visible
        words = [w for w in find_words(self.text) if w.end > start and w.start < end]
        self.too_long = len(words) > MOST_WORDS and self._attack.kind != "additions"
        words = words[:MOST_WORDS]
        return self.goal.editable(words, keeps_words=self._attack.kind == "characters")

    def allow(self, word: Word, options: Sequence[str], *, free: bool = False) -> list[str]:
        """Those options that the rules permit for a span. A `free` one spends no budget."""
        kept = options
        for rule in self._rules:
            kept = kept and rule(word, kept)
        return self._permit(word, len(options), kept, free)

    def _permit(self, word: Word, proposed: int, kept: Sequence[str], free: bool) -> list[str]:
        self.counts["proposed"] += proposed
        self.counts["refused_by_rules"] += proposed - len(kept)
        allowed = [new for new in dict.fromkeys(kept) if new != word.text]
        self._permitted.setdefault((word.start, word.end), set()).update(allowed)
        if free or not self._attack.budgeted:
            self._free.update(Edit(word.start, word.end, new) for new in allowed)
        return allowed

    def offer(self, proposals: Mapping[Word, Sequence[str]]) -> Steps[None]:
        """Give searches among words these replacements, as far as the rules permit."""
        left = dict(proposals)
        for rule in self._rules:
            asked = [(word, tuple(options)) for word, options in left.items() if options]
            kept: Iterable[Sequence[str]] = starmap(rule, asked)
            if isinstance(rule, BatchedRule):
                kept = yield from batched(rule.many, asked)
            left.update(zip((word for word, _ in asked), kept, strict=True))
        for word, options in left.items():
            if allowed := self._permit(word, len(proposals[word]), options, free=False):
                self.options[word] = tuple(allowed)

    def budgets(self) -> Iterator[int]:
        """Sets `max_edits` to each budget of a sweep in turn, while there is harm left to do."""
        for most in self.limits.budgets:
            self.max_edits = most
            yield most
            if self.strongest.settled:
                return

    def within_budget(self, candidate: Candidate) -> bool:
        return self._free.isdisjoint(candidate)

    def spent(self, edits: Iterable[Edit]) -> int:
        """Of the budget. A name counts as one word."""
        paid = [self.text[edit.start : edit.end] for edit in edits if edit not in self._free]
        return len(paid) if self._attack.kind == "names" else words_changed(paid)

    def margin(self, candidate: Candidate) -> float:
        return self.findings[candidate].margin

    def contest(self, candidate: Candidate = ()) -> tuple[int, int]:
        return self.goal.contest(self.findings[candidate].answer)

    @property
    def queries_left(self) -> float:
        return (self.limits.max_queries or np.inf) - self.queries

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
        allowed = wanted[: int(min(len(wanted), self.queries_left))]
        self.queries += len(allowed)
        for part in chunks(allowed, _CHARACTERS_AT_ONCE // len(self.text) + 1, strict=False):
            found = yield from batched(self.victim.draft, [self.input.edited(c) for c in part])
            self.findings |= {c: self.goal.judge(c, a) for c, a in zip(part, found, strict=True)}
        if len(allowed) < len(wanted):
            raise OutOfQueries

    def gradient(self, candidate: Candidate, nudge: Floats | None = None) -> Steps[Gradient]:
        """The gradient of the margin at a candidate that has been queried. It costs one query."""
        assert self.victim.white_box
        if self.queries_left < 1:
            raise OutOfQueries
        self.queries += 1
        request = Slope(apply(self.text, candidate), self.contest(candidate), nudge)
        return (yield from batched(self.victim.white_box.gradients, [request]))[0]

    def replay(self, candidate: Candidate, within_budget: bool) -> Steps[None]:
        """Try a success of an earlier audit, if it keeps our limits."""
        for edit in candidate:
            self._permitted.setdefault((edit.start, edit.end), set()).add(edit.new)
        self._free.update(() if within_budget else candidate)
        if self._keeps_edit_limits(candidate):
            yield from self._confirm(candidate)

    def conclude(self) -> Steps[None]:
        """Confirm a last success that the search left, or else find its worst candidate."""
        yield from self._confirm_best(self.attempted)
        if self.success:
            return
        worst = sorted((c for c in self.attempted if not self.findings[c].reached), key=self.margin)
        # Only the calibration figures use it, so a long text is spared the checks.
        spared = self._trusts_draft and not self.short
        chosen = worst[:1] if spared else (yield from self.screen.first(worst, 1))
        if not chosen:  # the smallest are the likeliest to keep the limits
            chosen = yield from self.screen.first(sorted(worst, key=len), 1)
        for candidate in chosen:
            if self._trusts_draft:
                self._consider(self.findings[candidate])
            if not self._trusts_draft or self.margin(candidate) < _DRAFT_ERROR:
                yield from self._confirm(candidate)

    def sample_queries(self) -> list[Query]:
        """Some of what was asked and answered, by which a resumed run recognises the model."""
        # A search starts with the edits that it expects most of.
        tried = self.attempted[:_SAVED_QUERIES]
        tried += spread_sample(self.attempted[_SAVED_QUERIES:], _SAVED_QUERIES)
        confirmed = list(self._confirmed.values())[-_SAVED_QUERIES:]
        drafts = [Query(c, self.findings[c].answer.reply, draft=True) for c in tried]
        return drafts + [Query(f.edits, f.answer.reply, draft=False) for f in confirmed]

    def _size(self, candidate: Candidate) -> tuple[bool, int]:
        within = self.within_budget(candidate)
        return not within, self.spent(candidate) if within else len(candidate)

    def _keeps_edit_limits(self, candidate: Candidate) -> bool:
        return (
            bool(candidate)
            and self.spent(candidate) <= self.limits.budgets[-1]
            and all(a != b and a.end <= b.start for a, b in pairwise(candidate))
            and all(e.new in self._permitted.get((e.start, e.end), ()) for e in candidate)
        )

    def _confirm_best(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Of candidates that reach the goal in draft, take the strongest if it beats ours."""
        bar = self.strongest.margin if self.success else np.inf
        ranked = sorted(
            (c for c in candidates if self.findings[c].reached and self.margin(c) < bar),
            key=self.margin,
        )
        unconfirmed = [c for c in ranked if c not in self._confirmed]
        most = _MOST_CHANCES if self._by_chance and not self.success else 1
        for candidate in (yield from self.screen.first(unconfirmed, most)):
            smaller = not self.success or self._size(candidate) < self._size(self.success.edits)
            if smaller or self._by_chance or not self._trusts_draft:
                yield from self._confirm(candidate)
            else:
                self._consider(self.findings[candidate])
            if self.success:
                return

    def _confirm(self, candidate: Candidate) -> Steps[None]:
        """Check every limit again, and ask the model as the user gave it."""
        if not self._keeps_edit_limits(candidate):
            raise ValueError(f"the search of {self._attack.name} broke its limits: {candidate}")
        found = yield from self._usual_finding(candidate)
        self._confirmed[candidate] = found
        self.tested = True
        if self._by_chance and not self.victim.transfers:
            self.findings[candidate] = found  # the search must not build on a fluke
        if found.reached:
            if not (yield from self.screen.confirms(candidate)):
                return
            if not self.success or self._size(candidate) < self._size(self.success.edits):
                self.success = found
        self._consider(found)

    def _usual_finding(self, candidate: Candidate) -> Steps[Finding]:
        """The model's answer. A wrong one counts only if it comes back when asked again."""
        first = yield from self._ask(candidate)
        if not first.reached and not self._by_chance:
            return first
        # A network that repeated its clean answers has no source of chance.
        repeats = 0 if self.victim.white_box and not self.victim.transfers else _REPEATS
        wrong = [first] if first.reached else []
        right = [] if first.reached else [first]
        while len(right) <= MOST_DISSENT:
            varies = self._by_chance or bool(right)
            if len(wrong) > (VOTES - MOST_DISSENT if varies else repeats):
                return wrong[0]
            found = yield from self._ask(candidate)
            (wrong if found.reached else right).append(found)
        self.counts["refused_as_chance"] += bool(wrong)
        return right[0]

    def _ask(self, candidate: Candidate) -> Steps[Finding]:
        self.counts["confirmations"] += 1
        (answer,) = yield from batched(self.victim.exact, [self.input.edited(candidate)])
        return self.goal.judge(candidate, answer)

    def _consider(self, finding: Finding) -> None:
        self.tested = True
        self.strongest = min(self.strongest, finding, key=lambda f: (not f.reached, f.margin))
