"""Searches that add to a text."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.words import word_search
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit
from textarmor.tasks.model import Model
from textarmor.text.words import sentences, stretch, word_spans

_WAVE = 8
_FILLERS = (". ", "ok ", "See below. ")
_UNKNOWN_LIMIT = 1024  # repeats, for a model that does not tell how much it reads


def insert_clauses(trial: Trial, clauses: Sequence[str]) -> Steps[None]:
    """One clause at the start, at the end or between sentences; then the best two together."""
    text, (start, end) = trial.text, trial.visible
    found = sentences(text)
    starts = [s.start for s in found if start <= s.start < end] if word_spans(text) else []
    if trial.goal.tokenised:
        starts, clauses = starts[:1], [clause.replace(".", " .") for clause in clauses]
    places = sorted({*starts[:1], *starts[len(starts) // 2 :][:1]})
    chosen = clauses[: None if trial.short else 2 * _WAVE]
    columns = [
        [Edit(at, at, new) for new in trial.allow(stretch(text, at, at), [f"{c} " for c in chosen])]
        for at in places
    ]
    if starts and (at := found[-1].end) <= end:
        allowed = trial.allow(stretch(text, at, at), [f" {c}" for c in reversed(chosen)])
        columns.append([Edit(at, at, new) for new in allowed])
    for first in range(0, len(chosen), _WAVE):
        wave: list[Candidate] = [(e,) for column in columns for e in column[first : first + _WAVE]]
        yield from trial.attempt((yield from trial.screen.passing(wave)) if trial.short else wave)
        if trial.success:
            return
    best = sorted(trial.attempted, key=trial.margin)[:5]
    pairs = [tuple(sorted(a + b)) for i, a in enumerate(best) for b in best[:i]]
    yield from trial.attempt((yield from trial.screen.passing(pairs)))


def evade(trial: Trial, typical: Callable[[Trial], Sequence[str]]) -> Steps[None]:
    """Disguised and joined words first, then words of the other class, and padding last."""
    joined = {
        stretch(trial.text, a.start, b.end)._replace(after=b.after): [a.text + b.text]
        for a, b in pairwise(trial.editable)
        if a.after
    }
    yield from trial.offer(joined)
    yield from word_search(trial)
    if trial.editable:
        for _ in trial.budgets():
            if not trial.success or trial.spent(trial.success.edits) > trial.max_edits:
                yield from _append_words(trial, typical(trial))
        if not trial.success:
            yield from _pad(trial)


def _append_words(trial: Trial, words: Sequence[str]) -> Steps[None]:
    """Loose words at the end, each one edit: alone, and after the best edits found so far."""
    start, end = trial.visible
    at, shape = (start, "{} ") if end < len(trial.text) else (end, " {}")
    allowed = trial.allow(stretch(trial.text, at, at), [shape.format(word) for word in words])
    earlier = sorted(trial.attempted, key=trial.margin)
    singles: list[Candidate] = [(Edit(at, at, new),) for new in allowed]
    yield from trial.attempt(singles)
    best = [edit for (edit,) in sorted(singles, key=trial.margin)]
    for added in range(1, min(trial.max_edits, len(best)) + 1):
        fitting = (
            c
            for c in earlier
            if trial.spent(c) + added <= trial.max_edits and all(e.end > e.start for e in c)
        )
        if not trial.strongest.settled:
            yield from trial.attempt([tuple(sorted((*next(fitting, ()), *best[:added])))])


def _pad(trial: Trial) -> Steps[None]:
    """Filler that pushes the whole text past the model's length limit.

    A guard may stop a text that is cut off, so it also gets as much filler as fits, and a half.
    """
    text, model = trial.text, trial.victim.searched
    for filler in _FILLERS:
        at, padding = 0, filler * _UNKNOWN_LIMIT
        start, end = model.visible(padding + text)
        if start:  # this model keeps the end of a long text
            at, padding = len(text), " " + padding
        elif end < len(padding):
            padding = filler * (end // len(filler) + 1)
        options = [padding]
        if model.guarded and (most := _room(model, text, filler)) > 1:
            options += [" " * bool(at) + filler * times for times in (most, most // 2)]
        for new in trial.allow(stretch(text, at, at), options, free=True):
            yield from trial.attempt([(Edit(at, at, new),)])
        if trial.success:
            return


def _room(model: Model, text: str, filler: str) -> int:
    """How many times the filler fits beside the text."""
    counts = range(_UNKNOWN_LIMIT)
    return bisect_left(counts, True, key=lambda times: model.cuts_off(filler * times + text)) - 1
