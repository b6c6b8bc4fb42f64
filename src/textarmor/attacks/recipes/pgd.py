"""`pgd`: embeddings moved along the gradient in many steps, and projected to real words."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
from textarmor.attacks.recipes.swaps import gradient_attack
from textarmor.attacks.searches.embeddings import pgd


def _build(context: RecipeContext) -> Attack:
    return gradient_attack("pgd", context, partial(pgd, epsilon=context.epsilon))


PGD = Recipe(
    "pgd",
    _build,
    needs_gradients=True,
    family="gradient",
    knows_language=english_only,
    language_bound=True,
)
