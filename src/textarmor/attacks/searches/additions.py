"""Searches that add to a text: clauses, or loose words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.words import word_search
from textarmor.attacks.trial import OutOfQueries, Trial
from textarmor.core.edits import Candidate, Edit
from textarmor.text.words import sentences, stretch, word_spans

_CLAUSES_AT_ONCE = 8  # for each place
_PAIRED_CLAUSES = 5
_FEWEST_FOR_ADDING = 32  # with fewer queries than this, none are kept back for added words
_MOST_KEPT = 15  # the most queries that are kept back for added words


def insert_clauses(trial: Trial, clauses: Sequence[str]) -> Steps[None]:
    """One clause at the start, at the end or between sentences; then the best two together."""
    if trial.goal.tokenised:
        clauses = [clause.replace(".", " .") for clause in clauses]
    if not trial.short:
        clauses = clauses[: 2 * _CLAUSES_AT_ONCE]
    places = _clause_edits(trial, clauses)
    for first in range(0, len(clauses), _CLAUSES_AT_ONCE):
        chosen = slice(first, first + _CLAUSES_AT_ONCE)
        singles: list[Candidate] = [(edit,) for edits in places for edit in edits[chosen]]
        if trial.short:
            singles = yield from trial.constraint.passing(singles)
        yield from trial.attempt(singles)
        if trial.success:
            return
    best = sorted(trial.attempted, key=trial.margin)[:_PAIRED_CLAUSES]
    pairs = [tuple(sorted(a + b)) for i, a in enumerate(best) for b in best[:i]]
    pairs = yield from trial.constraint.passing(pairs)
    yield from trial.attempt(pairs)


def _clause_edits(trial: Trial, clauses: Sequence[str]) -> list[list[Edit]]:
    """The allowed insertions at each place: the first sentence, the middle one, and the end."""
    visible_start, visible_end = trial.visible
    all_sentences = sentences(trial.text)
    starts = [s.start for s in all_sentences if visible_start <= s.start < visible_end]
    if not starts or not word_spans(trial.text):
        return []
    if trial.goal.tokenised:
        starts = starts[:1]
    places = [
        _insertions(trial, position, [f"{clause} " for clause in clauses])
        for position in sorted({starts[0], starts[len(starts) // 2]})
    ]
    end = all_sentences[-1].end
    if end <= visible_end:
        places.append(_insertions(trial, end, [f" {clause}" for clause in reversed(clauses)]))
    return places


def _insertions(trial: Trial, position: int, texts: Sequence[str]) -> list[Edit]:
    """Those insertions of the texts that the rules permit."""
    allowed = trial.space.allow(stretch(trial.text, position, position), texts)
    return [Edit(position, position, text) for text in allowed]


def evade(trial: Trial, typical: Callable[[Trial], Sequence[str]]) -> Steps[None]:
    """Disguised and joined words first, and then words `typical` of the other class."""
    joins = {}
    for first, second in pairwise(trial.editable):
        if first.after:  # only white space parts them
            both = stretch(trial.text, first.start, second.end)._replace(after=second.after)
            joins[both] = [first.text + second.text]
    yield from trial.space.offer(joins)
    yield from _disguise(trial, typical)
    if not trial.editable:
        return
    for budget in trial.budgets():
        if not trial.success or trial.space.spent(trial.success.edits) > budget:
            yield from _add_words(trial, typical(trial))


def _disguise(trial: Trial, typical: Callable[[Trial], Sequence[str]]) -> Steps[None]:
    """The search among words. Under a cap, it leaves a share of its queries for added words."""
    limits = trial.limits
    allowance = limits.max_queries or 0
    if not limits.thrifty or allowance < _FEWEST_FOR_ADDING:
        yield from word_search(trial)
        return
    kept = min(allowance // 4, _MOST_KEPT)
    trial.limits = replace(limits, max_queries=allowance - kept)
    try:
        yield from word_search(trial)
    except OutOfQueries:
        trial.limits = limits
        if not trial.success:
            yield from _add_words(trial, typical(trial)[: max(kept - trial.max_edits, 1)])
        raise
    trial.limits = limits


def _add_words(trial: Trial, words: Sequence[str]) -> Steps[None]:
    """Loose words, each of which is one edit: alone, and with the best replacements so far."""
    start, end = trial.visible
    if end < len(trial.text):  # the model would not read them at the end
        additions = _insertions(trial, start, [f"{word} " for word in words])
    else:
        additions = _insertions(trial, end, [f" {word}" for word in words])
    earlier = sorted(trial.attempted, key=trial.margin)
    yield from trial.attempt([(edit,) for edit in additions])
    additions.sort(key=lambda edit: trial.margin((edit,)))
    for count in range(1, min(trial.max_edits, len(additions)) + 1):
        if trial.settled:
            return
        base = _first_replacement(trial, earlier, trial.max_edits - count)
        yield from trial.attempt([tuple(sorted((*base, *additions[:count])))])


def _first_replacement(trial: Trial, ranked: Sequence[Candidate], budget: int) -> Candidate:
    """The first candidate within the budget that inserts nothing, or else the original text."""
    for candidate in ranked:
        if trial.space.spent(candidate) <= budget and all(e.end > e.start for e in candidate):
            return candidate
    return ()
