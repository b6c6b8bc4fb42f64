"""`pgd`: embeddings moved along the gradient in many steps, and projected to real words."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
from textarmor.attacks.recipes.swaps import neighbours, open_swap_rules
from textarmor.attacks.searches.embeddings import pgd


def _build(context: RecipeContext) -> Attack:
    search = partial(pgd, near=neighbours(context), epsilon=context.epsilon)
    return Attack("pgd", rules=open_swap_rules(context), search=search, entailed=True)


PGD = Recipe(
    "pgd",
    _build,
    needs_gradients=True,
    family="gradient",
    knows_language=english_only,
    language_bound=True,
)
