"""`typo`: the slips of someone typing."""

from functools import lru_cache, partial

from textarmor.attacks.characters import typos
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext


def _build(context: RecipeContext) -> Attack:
    slips = lru_cache(maxsize=4096)(partial(typos, language=context.language))
    rules = (*context.rules.for_any_edit, context.rules.spell_no_other_word)
    return Attack("typo", lambda word: slips(word.text), rules, kind="characters")


TYPO = Recipe("typo", _build, units=("text", "span"), family="rule-based")
