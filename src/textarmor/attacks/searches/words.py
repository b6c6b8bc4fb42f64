"""Searches among each word's replacements."""

from collections.abc import Mapping, Sequence
from functools import partial

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.beam import Beam
from textarmor.attacks.searches.shrinking import shrinking_search
from textarmor.attacks.trial import Trial
from textarmor.text.words import stretch

_NAMES_DRAWN = 60


def word_search(trial: Trial) -> Steps[None]:
    """The search that suits what the model gives away, at each budget in turn."""
    if not trial.space.options:
        return
    search = partial(shrinking_search, trial) if trial.victim.labels_only else Beam(trial).run
    for _ in trial.budgets():
        yield from search()


def swap_entities(trial: Trial, names: Mapping[str, Sequence[str]]) -> Steps[None]:
    """An entity may become another name of its type. However long it is, that is one edit."""
    for start, end, kind in trial.goal.targets:
        pool = names.get(kind, ())
        drawn = trial.rng.choice(len(pool), min(len(pool), _NAMES_DRAWN), replace=False)
        entity = stretch(trial.text, start, end)
        yield from trial.space.offer({entity: [pool[i] for i in drawn.tolist()]})
    yield from word_search(trial)
