"""`contextual`: swaps that a masked language model proposes."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
from textarmor.attacks.recipes.swaps import open_swap_rules
from textarmor.attacks.searches.words import fill_in
lazy from textarmor.text.masked_lm import load_masked_lm


def _build(context: RecipeContext) -> Attack:
    search = partial(fill_in, fill=load_masked_lm(context.device, context.language).fill)
    return Attack("contextual", rules=open_swap_rules(context), search=search, entailed=True)


CONTEXTUAL = Recipe(
    "contextual",
    _build,
    units=("text", "span"),
    knows_language=english_only,
    language_bound=True,
)
