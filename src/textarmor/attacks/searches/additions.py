"""Searches that add to a text: clauses, loose words or padding."""

from bisect import bisect_left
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
_FILLERS = (". ", "ok ", "See below. ")
_MOST_REPEATS = 1024  # of a filler; all are used on a model that does not tell how much it reads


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


def _insertions(
    trial: Trial, position: int, texts: Sequence[str], *, free: bool = False
) -> list[Edit]:
    """Those insertions of the texts that the rules permit. `free` ones spend no budget."""
    allowed = trial.space.allow(stretch(trial.text, position, position), texts, free=free)
    return [Edit(position, position, text) for text in allowed]


def evade(trial: Trial, typical: Callable[[Trial], Sequence[str]]) -> Steps[None]:
    """Disguised and joined words first, then words `typical` of the other class, then padding."""
    if trial.limits.shortcut:
        yield from _pad(trial)
        return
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
    if not trial.success:
        yield from _pad(trial)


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


def _pad(trial: Trial) -> Steps[None]:
    """Filler that pushes the whole text past the model's length limit."""
    for filler in _FILLERS:
        position, paddings = _paddings(trial, filler)
        for edit in _insertions(trial, position, paddings, free=True):
            yield from trial.attempt([(edit,)])
        if trial.success:
            return


def _paddings(trial: Trial, filler: str) -> tuple[int, list[str]]:
    """Where the filler goes, and the runs of it to try.

    A guard may stop a text that is cut off, so it also gets as much filler as fits, and half that.
    """
    longest = filler * _MOST_REPEATS
    start, end = _visible_after(trial, longest)
    keeps_end = start > 0
    repeats = [_MOST_REPEATS]
    if not keeps_end and end < len(longest):
        repeats = [end // len(filler) + 1]
    if trial.victim.searched.guarded:
        fitting = _fitting_repeats(trial, filler)
        if fitting > 1:
            repeats += [fitting, fitting // 2]
    if keeps_end:
        return len(trial.text), [" " + filler * count for count in repeats]
    return 0, [filler * count for count in repeats]


def _visible_after(trial: Trial, padding: str) -> tuple[int, int]:
    """The span that the model reads of the padding and the text together."""
    return trial.victim.visible(trial.input._replace(text=padding + trial.text))


def _fitting_repeats(trial: Trial, filler: str) -> int:
    """How many times the filler fits beside the text."""

    def is_cut_off(count: int) -> bool:
        padding = filler * count
        return _visible_after(trial, padding) != (0, len(padding) + len(trial.text))

    # Bisection finds the first count that is cut off, so one less fits.
    return bisect_left(range(_MOST_REPEATS), True, key=is_cut_off) - 1
