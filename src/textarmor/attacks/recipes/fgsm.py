"""`fgsm`: embeddings moved along the gradient in one step, and projected to real words."""

from functools import partial

from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import Recipe, RecipeContext, english_only
from textarmor.attacks.recipes.swaps import gradient_attack
from textarmor.attacks.searches.embeddings import fgsm


def _build(context: RecipeContext) -> Attack:
    return gradient_attack("fgsm", context, partial(fgsm, epsilon=context.epsilon))


FGSM = Recipe(
    "fgsm",
    _build,
    needs_gradients=True,
    family="gradient",
    knows_language=english_only,
    language_bound=True,
)
