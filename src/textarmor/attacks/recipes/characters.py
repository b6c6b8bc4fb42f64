"""`characters`: any character inserted, replaced or deleted."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import regex

from textarmor.attacks.legibility import Legibility, ease_of_reading
from textarmor.attacks.operations import Operations, Spellings
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.rules import keep_in_each_word
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.words import respelling_search
from textarmor.attacks.trial import Trial
from textarmor.text.words import Word, stretch

_MARK = regex.compile(r"(?<!\w)\p{P}|\p{P}(?!\w)")  # but not between two words, which it parts


def _build(context: RecipeContext) -> Attack:
    return Attack(
        "characters",
        rules=(keep_in_each_word(*context.rules.for_any_edit), Legibility(context.language)),
        search=partial(_search, operations=Operations(context.language)),
        kind="characters",
        preference=ease_of_reading,
        max_chars=context.limits.max_chars,
    )


def _search(trial: Trial, operations: Operations) -> Steps[None]:
    words = trial.editable
    gaps = {} if trial.goal.targets else dict(_pairs(words))
    marks = set() if trial.goal.targets else set(_marks(trial))

    def spell(span: Word, written: str) -> Spellings:
        is_edited = written != span.text
        if span in marks:
            return {} if is_edited else operations.on_mark()
        if span in gaps and not is_edited:
            return operations.on_gap(span.text, gaps[span])
        return operations.on_word(written)

    yield from respelling_search(trial, [*words, *sorted(marks), *gaps], spell)


def _pairs(words: list[Word]) -> Iterator[tuple[Word, int]]:
    """Each two words that one space or hyphen parts, with its place in them."""
    for first, second in pairwise(words):
        if first.source[first.end : second.start] in (" ", "-"):
            both = stretch(first.source, first.start, second.end)._replace(after=second.after)
            yield both, len(first.text)


def _marks(trial: Trial) -> Iterator[Word]:
    """The punctuation marks among the editable words, and just after them."""
    if not trial.editable:
        return
    inside = {place for word in trial.editable for place in range(word.start, word.end)}
    start, end = trial.visible
    for match in _MARK.finditer(trial.text, start, min(end, trial.editable[-1].end + 2)):
        if match.start() not in inside:
            yield stretch(trial.text, *match.span())


CHARACTERS = Recipe("characters", _build, units=("text", "span"))
