"""`entity-swap`: another name of the same type, from the user's data, in an entity's place."""

from functools import partial

from textarmor.attacks.phrases import names_by_type
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext
from textarmor.attacks.rules import keep_shape
from textarmor.attacks.searches.words import swap_entities


def _build(context: RecipeContext) -> Attack:
    names = names_by_type([*context.audited, *context.spare])
    search = partial(swap_entities, names=names)
    return Attack("entity-swap", rules=(keep_shape,), search=search, kind="names")


ENTITY_SWAP = Recipe("entity-swap", _build, units=("span",))
