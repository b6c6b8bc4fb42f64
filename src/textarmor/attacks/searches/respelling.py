"""The search among far more respellings than can be tried, which learns where to look."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain

from textarmor.attacks.limits import Rule
from textarmor.attacks.operations import Spellings
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.beam import Pass
from textarmor.attacks.searches.guides import guide_for
from textarmor.attacks.searches.listed import LONG_TEXT
from textarmor.attacks.searches.pools import BlindPool, Drawn, Forms, Pool, ScreenedPool, Tally
from textarmor.attacks.searches.screening import Screen
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit
from textarmor.text.words import Word

type Speller = Callable[[Word, str], Spellings]
"""Respells a span of the text, which is now written as the string says."""

# Each pass has its queries for a candidate's every depth together, and the width of its beam.
_PASSES = ((6, 1), (12, 1), (24, 1), (48, 2), (96, 2), (192, 3), (384, 3), (768, 3))
_USUAL_PASSES = 5
_PASSES_AGAINST_REPAIRS = 7
_PROGRESS = 0.9  # the share of the margin that is left after a pass that came nearer
_PASSES_ON_LONG_TEXT = 3  # for a network
_FEWEST_OPEN = 4  # words whose forms are weighed, and one more for each query
_FOCUS = 2.0  # the word that has helped most gains this many times its weight
_JOIN_DISCOUNT = 0.25  # where words are what is scarce


class Respeller:
    """Gives a beam its edits: most of them for the words that matter, and that have helped."""

    def __init__(self, trial: Trial, spans: Sequence[Word], spell: Speller, allow: Rule) -> None:
        """A span is a word, a mark, or two words that are each in the list too."""
        self._trial = trial
        self._spell = spell
        self._allow = allow
        self._spans = {(span.start, span.end): span for span in spans}
        self._joins = [s for s in spans if trial.space.spent([Edit(s.start, s.end, "")]) > 1]
        joins = set(self._joins)
        self._guide = guide_for(trial, [span for span in spans if span not in joins])
        self._screen = Screen(trial.victim)
        self._passing = Tally()
        self._pools: dict[tuple[Word, str], Pool] = {}
        self._tries: Counter[Word] = Counter()
        self._gains: dict[Word, float] = {}

    def passes(self) -> Iterator[Pass]:
        """Ever wider passes, and one more than usual if the last of those came nearer."""
        usual = self._most_passes()
        for queries, beam in _PASSES[:usual]:
            before = self._least_margin()
            yield self._pass(queries, beam)
        queries, beam = _PASSES[usual]
        if self._least_margin() < _PROGRESS * before:
            yield self._pass(queries, beam)

    def _pass(self, queries: int, beam: int) -> Pass:
        return Pass(max(queries // (self.depth() * beam), 2), beam, revises=beam > 1)

    def _least_margin(self) -> float:
        return min(map(self._trial.margin, [(), *self._trial.attempted]))

    def _most_passes(self) -> int:
        trial = self._trial
        if trial.victim.white_box and len(trial.editable) > LONG_TEXT:
            return _PASSES_ON_LONG_TEXT
        may_repair = self._screen.guarded or not self._screen.sees
        return _PASSES_AGAINST_REPAIRS if may_repair else _USUAL_PASSES

    def depth(self) -> int:
        """The most edits of a candidate."""
        return self._trial.space.max_chars or min(self._trial.max_edits, len(self._spans))

    def untried(
        self, base: Candidate, effort: int, tried: Collection[Edit]
    ) -> Steps[Iterator[Edit]]:
        """New edits, best first. Each try at a word lowers its other forms, so tries spread."""
        weights = yield from self._weights(base, effort)
        space = self._trial.space
        written = {self._spans[edit.start, edit.end]: edit.new for edit in base}
        ranked = sorted(weights, key=weights.__getitem__, reverse=True)
        total = sum(weights[span] for span in ranked[: _FEWEST_OPEN + effort]) or 1
        streams = []
        for span in ranked:
            if not space.has_room_at(base, span, self._trial.max_edits):
                continue
            # A guard takes far longer over a form than a tokenizer does, so words share the effort.
            share = weights[span] / total if self._screen.guarded else 1
            forms = self._pool(span, written.get(span, span.text)).untried(share * effort)
            stream = self._prioritised(span, forms, weights[span], tried)
            if first := next(stream, None):
                streams.append(chain([first], stream))
            if len(streams) == _FEWEST_OPEN + effort:
                break
        return (edit for _, edit in heapq.merge(*streams))

    def learn(self, base: Candidate, edit: Edit, change: float) -> None:
        """Note how adding the edit to the base changed the margin."""
        span = self._spans[edit.start, edit.end]
        self._tries[span] += 1
        self._gains[span] = max(self._gains.get(span, 0), -change)
        written = next((e.new for e in base if e[:2] == edit[:2]), span.text)
        if pool := self._pools.get((span, written)):
            pool.learn(edit.new, change)

    def _weights(self, base: Candidate, effort: int) -> Steps[dict[Word, float]]:
        """How much each span seems to matter, by the guide and by what its edits have gained."""
        weights = yield from self._guide.weights(base, effort)
        if self._trial.space.max_chars:  # an edited word may be edited again
            weights = (yield from self._guide.weights((), effort)) | weights
        weights = weights | self._of_joins(weights)
        most = max(self._gains.values(), default=0) or 1
        return {
            span: weight * (1 + _FOCUS * self._gains.get(span, 0) / most)
            for span, weight in weights.items()
        }

    def _of_joins(self, weights: Mapping[Word, float]) -> dict[Word, float]:
        by_start = {word.start: weight for word, weight in weights.items()}
        by_end = {word.end: weight for word, weight in weights.items()}
        factor = 0.5 if self._trial.space.max_chars else _JOIN_DISCOUNT
        return {
            join: factor * (by_start[join.start] + by_end[join.end])
            for join in self._joins
            if join.start in by_start and join.end in by_end
        }

    def _prioritised(
        self, span: Word, forms: Iterator[Drawn], weight: float, tried: Collection[Edit]
    ) -> Iterator[tuple[float, Edit]]:
        """The span's untried edits, each after minus its priority."""
        tries = self._tries[span]
        for drawn in forms:
            edit = Edit(span.start, span.end, drawn.form)
            if edit not in tried:
                yield -weight * drawn.promise / (1 + tries) ** 0.5, edit
                tries += 1

    def _pool(self, span: Word, written: str) -> Pool:
        if (span, written) not in self._pools:
            spellings = self._spell(span, written)
            forms = Forms(span, spellings, self._allow, self._passing, self._trial.rng)
            pool: Pool = BlindPool(forms)
            if self._screen.sees:
                pool = ScreenedPool(forms, self._screen, self._guide.direction(span))
            self._pools[span, written] = pool
        return self._pools[span, written]
