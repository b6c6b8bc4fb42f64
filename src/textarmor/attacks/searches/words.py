"""Searches among each word's replacements."""

from collections.abc import Mapping, Sequence
from functools import partial

from textarmor.attacks.operations import Spellings, by_kind
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.beam import Beam
from textarmor.attacks.searches.listed import ListedEdits
from textarmor.attacks.searches.respelling import Respeller, Speller
from textarmor.attacks.searches.shrinking import shrinking_search
from textarmor.attacks.trial import Trial
from textarmor.text.words import Word, stretch

_NAMES_DRAWN = 60
_MOST_SAMPLED_WORDS = 400
_OF_EACH_KIND = 3


def word_search(trial: Trial) -> Steps[None]:
    """The search that suits what the model gives away, at each budget in turn."""
    if not trial.space.options:
        return
    if trial.victim.labels_only:
        search = partial(shrinking_search, trial)
    elif trial.respells and trial.victim.searched.guarded:
        search = Beam(trial, _listed_respeller(trial)).run
    else:
        search = Beam(trial, ListedEdits(trial)).run
    for _ in trial.budgets():
        yield from search()


def _listed_respeller(trial: Trial) -> Respeller:
    """Against a guard, even a short list of respellings is searched by what gets past it."""
    options = trial.space.options
    return Respeller(
        trial,
        list(options),
        spell=lambda word, _: by_kind(word.text, options[word]),
        allow=lambda _, forms: forms,  # they have passed the rules
    )


def respelling_search(trial: Trial, spans: Sequence[Word], spell: Speller) -> Steps[None]:
    """The same among respellings, of which there are too many to list."""
    if trial.goal.targets:
        spell = partial(_inside_the_span, spell)
    if trial.victim.labels_only:
        drawn = trial.rng.permutation(len(spans))[:_MOST_SAMPLED_WORDS]
        chosen = [spans[i] for i in sorted(drawn)]
        yield from trial.space.offer({span: _sample(trial, span, spell) for span in chosen})
        yield from word_search(trial)
    elif spans:
        beam = Beam(trial, Respeller(trial, spans, spell, trial.space.allow))
        for _ in trial.budgets():
            yield from beam.run()


def _inside_the_span(spell: Speller, span: Word, written: str) -> Spellings:
    """A mark at an entity's edge would move its gold span, and make a right answer look wrong."""
    return {
        kind: [form for form in forms if form[:1].isalnum() and form[-1].isalnum()]
        for kind, forms in spell(span, written).items()
    }


def _sample(trial: Trial, span: Word, spell: Speller) -> list[str]:
    """A few forms of each kind."""
    kinds = [forms for forms in spell(span, span.text).values() if forms]
    return [forms[i] for forms in kinds for i in trial.rng.integers(len(forms), size=_OF_EACH_KIND)]


def swap_entities(trial: Trial, names: Mapping[str, Sequence[str]]) -> Steps[None]:
    """An entity may become another name of its type. However long it is, that is one edit."""
    for start, end, kind in trial.goal.targets:
        pool = names.get(kind, ())
        drawn = trial.rng.choice(len(pool), min(len(pool), _NAMES_DRAWN), replace=False)
        entity = stretch(trial.text, start, end)
        yield from trial.space.offer({entity: [pool[i] for i in drawn.tolist()]})
    yield from word_search(trial)
