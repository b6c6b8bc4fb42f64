"""One attack on one text. The trial keeps the limits and the cache, and alone judges success."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textarmor.attacks.recipe import Attack, Limits
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.victim import Answer, Goal, Victim
from textarmor.core.edits import Candidate, apply, edited_passages
from textarmor.core.model import Floats, Gradient
from textarmor.language.similarity import Similarity, lowest_cosine
from textarmor.language.words import Word, find_words

_CONFIDENT = 0.9
_DRAFT_ERROR = 0.25  # a smaller margin may be a success in the model's own precision
_SHORT_TEXT = 64  # words
_MOST_WORDS = 20_000
_MOST_CHECKS = 24  # similarity checks spent on one ranking, before its candidates are given up


class OutOfQueries(Exception):
    """Ends a search that asks for more than `max_queries`."""


class Finding(NamedTuple):
    """A candidate with the model's answer to it."""

    edits: Candidate
    answer: Answer


class Trial:
    def __init__(
        self,
        attack: Attack,
        limits: Limits,
        victim: Victim,
        encoder: Similarity,
        text: str,
        goal: Goal,
        clean: Answer,
        rng: np.random.Generator,
    ) -> None:
        self.limits, self.victim, self.text, self.goal, self.rng = limits, victim, text, goal, rng
        self._attack, self._encoder = attack, encoder
        self.queries = 0
        self.counts: Counter[str] = Counter()
        self.answers: dict[Candidate, Answer] = {(): clean}
        self.margins: dict[Candidate, float] = {(): goal.margin(clean)}
        self.similarities: dict[Candidate, float] = {(): 1.0}
        self.success: Finding | None = None
        """The confirmed success with the fewest edits."""
        self.strongest = Finding((), clean)
        """The candidate that did the model most harm."""
        self.attempted: list[Candidate] = []
        self._confirmed: set[Candidate] = set()
        self._options: dict[Word, tuple[str, ...]] = {}
        self._embeddings: dict[str, Floats] = {}

    @cached_property
    def short(self) -> bool:
        """Whether a few edits can easily take the text under the similarity limit."""
        return len(self.text.split()) <= _SHORT_TEXT

    @cached_property
    def words(self) -> list[Word]:
        """The words that the model reads and that the attack can edit."""
        start, end = self.victim.model.visible(self.text)
        seen = [word for word in find_words(self.text) if word.end > start and word.start < end]
        return [word for word in seen[:_MOST_WORDS] if self.options(word)]

    def options(self, word: Word) -> tuple[str, ...]:
        """The replacements that the attack proposes for a word and that its rules allow."""
        if word not in self._options:
            options = self._attack.propose(word)
            self.counts["proposed"] += len(options)
            self.counts["refused_by_rules"] += len(options)
            for rule in self._attack.rules if self.limits.language_rules else ():
                options = options and rule(word, options)
            self.counts["refused_by_rules"] -= len(options)
            self._options[word] = tuple(new for new in dict.fromkeys(options) if new != word.text)
        return self._options[word]

    @property
    def queries_left(self) -> float:
        return (self.limits.max_queries or np.inf) - self.queries

    @property
    def confidently_wrong(self) -> bool:
        answer = self.strongest.answer
        return self.goal.reached(answer) and answer.probabilities[answer.decision] >= _CONFIDENT

    def attempt(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Query candidates, and confirm the best one that reaches the goal within the limits."""
        try:
            yield from self.probe(candidates)
        except OutOfQueries:
            self.attempted += [candidate for candidate in candidates if candidate in self.answers]
            raise
        self.attempted += candidates
        yield from self._confirm_best([c for c in candidates if self.goal.reached(self.answers[c])])

    def probe(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Fill `margins` for any edited texts. They cost queries, but never count as a result."""
        wanted = [c for c in dict.fromkeys(candidates) if c not in self.answers]
        allowed = wanted[: int(min(len(wanted), self.queries_left))]
        self.queries += len(allowed)
        found = yield from batched(self.victim.draft, [apply(self.text, c) for c in allowed])
        for candidate, answer in zip(allowed, found, strict=True):
            self.answers[candidate], self.margins[candidate] = answer, self.goal.margin(answer)
        if len(allowed) < len(wanted):
            raise OutOfQueries

    def gradient(self, candidate: Candidate) -> Steps[Gradient]:
        """The gradient of the margin at a candidate that has been queried. It costs one query."""
        assert self.victim.white_box
        if self.queries_left < 1:
            raise OutOfQueries
        self.queries += 1
        request = apply(self.text, candidate), self.goal.contest(self.answers[candidate])
        return (yield from batched(self.victim.white_box.gradients, [request]))[0]

    def similar(self, candidates: Sequence[Candidate]) -> Steps[list[Candidate]]:
        """The candidates within the similarity limit. It costs no queries."""
        if not self.limits.min_similarity:
            return list(candidates)
        passages = {
            candidate: edited_passages(self.text, candidate, self._chunk_starts)
            for candidate in candidates
            if candidate not in self.similarities
        }
        texts = (text for pairs in passages.values() for pair in pairs for text in pair)
        new = [text for text in dict.fromkeys(texts) if text not in self._embeddings]
        vectors = self._embeddings
        vectors |= zip(new, (yield from batched(self._encoder.embed, new)), strict=True)
        for candidate, pairs in passages.items():
            self.similarities[candidate] = lowest_cosine(pairs, vectors)
            self.counts["similarity_checked"] += 1
            self.counts["refused_by_similarity"] += self.refused(candidate)
        return [candidate for candidate in candidates if not self.refused(candidate)]

    def refused(self, candidate: Candidate) -> bool:
        """Whether the candidate is already known to be under the similarity limit."""
        return self.similarities.get(candidate, 1) < self.limits.min_similarity

    def first_similar(
        self, ranked: Sequence[Candidate], count: int, most: int = _MOST_CHECKS
    ) -> Steps[list[Candidate]]:
        """The first `count` candidates within the similarity limit, checking as few as it can."""
        kept: list[Candidate] = []
        ranked = [c for c in ranked if not self.refused(c)][:most]
        while ranked and (missing := count - len(kept)):
            kept += yield from self.similar(ranked[:missing])
            ranked = ranked[missing:]
        return kept

    def conclude(self) -> Steps[None]:
        """Confirm a last success that the search left, or else find its worst candidate."""
        yield from self._confirm_best(
            [c for c in self.attempted if self.goal.reached(self.answers[c])]
        )
        if self.success:
            return
        missed = [c for c in self.attempted if not self.goal.reached(self.answers[c])]
        worst = sorted(missed, key=self.margins.__getitem__)
        # Only the calibration figures use it, so a long text is spared the similarity check.
        for candidate in (yield from self.first_similar(worst, 1)) if self.short else worst[:1]:
            self._consider(Finding(candidate, self.answers[candidate]))
            if self.margins[candidate] < _DRAFT_ERROR:
                yield from self._confirm(candidate)

    @cached_property
    def _chunk_starts(self) -> list[int]:
        return self._encoder.chunk_starts(self.text)

    def _keeps_edit_limits(self, candidate: Candidate) -> bool:
        allowed = {(word.start, word.end): options for word, options in self._options.items()}
        return (
            0 < len(candidate) <= self.limits.max_edits
            and all(first.end <= second.start for first, second in pairwise(candidate))
            and all(edit.new in allowed.get((edit.start, edit.end), ()) for edit in candidate)
        )

    def _confirm_best(self, candidates: Sequence[Candidate]) -> Steps[None]:
        """Of candidates that reach the goal in draft, take the strongest if it beats ours."""
        bar = self.goal.margin(self.strongest.answer) if self.success else np.inf
        ranked = sorted(
            (c for c in candidates if self.margins[c] < bar and c not in self._confirmed),
            key=self.margins.__getitem__,
        )
        for candidate in (yield from self.first_similar(ranked, 1)):
            if self.success and len(self.success.edits) <= len(candidate):
                self._consider(Finding(candidate, self.answers[candidate]))
            else:
                yield from self._confirm(candidate)

    def _confirm(self, candidate: Candidate) -> Steps[None]:
        """Check every limit again, and ask the model as the user gave it."""
        if not self._keeps_edit_limits(candidate):
            raise ValueError(f"the search of {self._attack.name} broke its limits: {candidate}")
        self._confirmed.add(candidate)
        (answer,) = yield from batched(self.victim.exact, [apply(self.text, candidate)])
        found = Finding(candidate, answer)
        if self.goal.reached(answer):
            if not (yield from self.similar([candidate])):
                return
            if not self.success or len(candidate) < len(self.success.edits):
                self.success = found
        self._consider(found)

    def _consider(self, finding: Finding) -> None:
        self.strongest = min(
            self.strongest,
            finding,
            key=lambda f: (not self.goal.reached(f.answer), self.goal.margin(f.answer)),
        )
