"""Searches among each word's replacements."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.searches.beam import Beam
from textarmor.attacks.searches.shrinking import shrinking_search
from textarmor.attacks.trial import Trial
from textarmor.text.words import Word, match_case, stretch

Fill = Callable[[list[tuple[Word, ...]]], list[dict[Word, list[str]]]]
"""For the words of each text, what a masked language model would put in their places."""

_NAMES_DRAWN = 60


def word_search(trial: Trial) -> Steps[None]:
    """The search that suits what the model gives away, at each budget in turn."""
    if not trial.space.options:
        return
    search = partial(shrinking_search, trial) if trial.victim.labels_only else Beam(trial).run
    for _ in trial.budgets():
        yield from search()


def fill_in(trial: Trial, fill: Fill) -> Steps[None]:
    """The replacements come from a masked language model, which knows only English."""
    if words := tuple(w for w in trial.editable if w.text.isascii() and w.text.isalpha()):
        (filled,) = yield from batched(fill, [words])
        yield from trial.space.offer(
            {
                word: [match_case(new, word.text) for new in options if new != word.text.lower()]
                for word, options in filled.items()
            }
        )
    yield from word_search(trial)


def swap_entities(trial: Trial, names: Mapping[str, Sequence[str]]) -> Steps[None]:
    """An entity may become another name of its type. However long it is, that is one edit."""
    for start, end, kind in trial.goal.targets:
        pool = names.get(kind, ())
        drawn = trial.rng.choice(len(pool), min(len(pool), _NAMES_DRAWN), replace=False)
        entity = stretch(trial.text, start, end)
        yield from trial.space.offer({entity: [pool[i] for i in drawn.tolist()]})
    yield from word_search(trial)
