"""Searches among each word's replacements."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from textarmor.attacks.legibility import damage
from textarmor.attacks.operations import Spellings, by_kind
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.beam import Beam, EditSource
from textarmor.attacks.searches.listed import ListedEdits
from textarmor.attacks.searches.respelling import Respeller, Speller
from textarmor.attacks.searches.shrinking import shrinking_search
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate
from textarmor.text.words import Word, stretch

_NAMES_DRAWN = 60
_MOST_SAMPLED_WORDS = 400
_OF_EACH_KIND = 3
_SLIGHT_DAMAGE = 0.3  # such as one letter lost of seven
_MILDER_TRIES = 5


def word_search(trial: Trial) -> Steps[None]:
    """The search that suits what the model gives away, at each budget in turn."""
    if not trial.space.options:
        return
    searches = _searches_among_options(trial)
    for _ in trial.budgets():
        for search in searches:
            yield from search()
            if trial.success:
                break


def _searches_among_options(trial: Trial) -> list[Callable[[], Steps[None]]]:
    if trial.victim.labels_only:
        return [partial(shrinking_search, trial)]
    sources: list[EditSource] = [ListedEdits(trial)]
    if trial.respells and trial.victim.searched.guarded:
        sources.append(_listed_respeller(trial))
    return [Beam(trial, source).run for source in sources]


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
        chosen = [spans[i] for i in sorted(drawn.tolist())]
        yield from trial.space.offer({span: _sample(trial, span, spell) for span in chosen})
        yield from word_search(trial)
    elif spans:
        beam = Beam(trial, Respeller(trial, spans, spell, trial.space.allow))
        for _ in trial.budgets():
            yield from beam.run()
    if trial.success and trial.limits.language_rules and not trial.limits.thrifty:
        yield from _ease(trial, trial.success.edits, spans, spell)


def _ease(trial: Trial, success: Candidate, spans: Sequence[Word], spell: Speller) -> Steps[None]:
    """Try milder forms of the words that are hard to read, for the trial to choose from."""
    by_bounds = {(span.start, span.end): span for span in spans}
    for place, edit in enumerate(success):
        span = by_bounds[edit.start, edit.end]
        if damage(span.text, edit.new) <= _SLIGHT_DAMAGE:
            continue
        milder = [f for f in _sample(trial, span, spell) if damage(span.text, f) <= _SLIGHT_DAMAGE]
        trial.rng.shuffle(milder)
        candidates = [
            (*success[:place], edit._replace(new=form), *success[place + 1 :])
            for form in trial.space.allow(span, milder)[:_MILDER_TRIES]
        ]
        candidates = list(filter(trial.space.contains, candidates))
        yield from trial.attempt(candidates)
        success = next((c for c in candidates if trial.findings[c].reached), success)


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
