"""`evasion`: a spammer's tricks, which are disguised, joined and added words."""

from collections.abc import Sequence
from functools import lru_cache, partial

from textarmor.attacks.characters import disguises
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.rules import keep_in_each_word
from textarmor.attacks.searches.additions import evade
from textarmor.attacks.trial import Trial

_MOST_ADDED = 12  # words that are tried at the end of a text


def _build(context: RecipeContext) -> Attack:
    forms = lru_cache(maxsize=4096)(disguises)
    addable = context.word_filter()

    def rival_words(trial: Trial) -> Sequence[str]:
        _, rival = trial.contest()
        return addable(context.typical_of(rival), _MOST_ADDED)

    return Attack(
        "evasion",
        propose=lambda word: forms(word.text),
        rules=(keep_in_each_word(*context.rules.for_any_edit),),
        search=partial(evade, typical=rival_words),
        kind="characters",
    )


EVASION = Recipe("evasion", _build)
