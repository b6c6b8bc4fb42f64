"""`homoglyph`: look-alike letters and invisible characters."""

from functools import lru_cache

from textarmor.attacks.characters import homoglyphs
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext


def _build(context: RecipeContext) -> Attack:
    forms = lru_cache(maxsize=4096)(homoglyphs)
    rules = context.rules.for_any_edit
    return Attack("homoglyph", lambda word: forms(word.text), rules, kind="characters")


HOMOGLYPH = Recipe("homoglyph", _build, units=("text", "span"))
